"""Odds and simulations, worked out in processes of their own so that no game waits on them."""
