"""The distance-preserving network."""
