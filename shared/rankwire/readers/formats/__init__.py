"""From bytes to a table, or to events. There is one module for each file format."""
