"""Massey ratings, and the sparse least-squares solvers behind them."""
