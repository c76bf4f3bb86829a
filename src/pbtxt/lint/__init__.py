"""Rules, each with its documentation and its fix, and the engine that runs them. Nothing here reads files."""
