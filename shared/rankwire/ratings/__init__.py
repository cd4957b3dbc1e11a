"""The rating core: arrays in, arrays out, no I/O."""
