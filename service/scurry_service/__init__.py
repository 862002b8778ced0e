"""Scurry's service and command line. Private, but for `rl`: programs use the `scurry` package."""
