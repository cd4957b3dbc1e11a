"""From a table of text to games, whichever format the table came in."""
