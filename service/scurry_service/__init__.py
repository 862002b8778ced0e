"""Scurry's service and command line. Private: programs use the `scurry` package and the API."""
