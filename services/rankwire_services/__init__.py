"""The services and the command line, built on the `rankwire` library."""
