"""A league with its settings and methods: events in, and rankings and answers out. No I/O."""
