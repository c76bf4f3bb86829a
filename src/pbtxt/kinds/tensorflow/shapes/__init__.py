"""Static shapes: a small algebra, and a table of op families over it."""
