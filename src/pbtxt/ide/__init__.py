"""Editor features: offsets in, plain records out. Nothing here knows LSP types or reads files."""
