"""Answers that the library, the commands and the gateway all give, in the shape that users see."""
