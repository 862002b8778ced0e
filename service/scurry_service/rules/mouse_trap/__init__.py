"""Mouse Trap."""
