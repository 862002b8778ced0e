"""Commands and queries on stored games: load, check, apply the rules, commit."""
