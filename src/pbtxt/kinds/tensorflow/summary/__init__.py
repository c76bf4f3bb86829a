"""What is in a model, in the terms of someone who wants to run it."""
