"""Viva Topo."""
