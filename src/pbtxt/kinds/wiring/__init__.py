"""What all kinds share whose parts are joined by names: their faults, editor features, pictures and diffs."""
