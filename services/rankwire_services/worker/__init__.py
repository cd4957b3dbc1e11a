"""Rebuild requests in, rankings out."""
