"""Graph surgery. Each step gives a list of changes, for the command, the library and the editor alike."""
