"""Static shapes: a small algebra, tables of one-line signatures, and families of ops for the rest."""
