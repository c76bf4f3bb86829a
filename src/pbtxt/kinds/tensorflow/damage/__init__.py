"""What freezing, optimising and editing do to a graph: the cause behind a finding, and a repair for it."""
