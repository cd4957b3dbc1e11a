"""The Redis layout: fenced commits in, copies of leagues out."""
