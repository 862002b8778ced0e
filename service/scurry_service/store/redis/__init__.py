"""The Redis store: standalone, Sentinel or Cluster."""
