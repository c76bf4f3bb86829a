"""Trees to messages and back: the binder, the canonical printer, and the binary and JSON bridge."""
