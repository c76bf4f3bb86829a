"""Ways to take many fields at once, which give just what the grammar's tables would."""
