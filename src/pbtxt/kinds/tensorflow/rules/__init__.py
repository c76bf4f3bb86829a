"""The rules. Importing a module registers its rules."""
