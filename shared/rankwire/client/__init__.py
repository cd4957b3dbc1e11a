"""A client of the gateway. `rankwire.connect` is the way in."""
