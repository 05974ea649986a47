"""The whole job in order: vectors, a map, clusters, names, and new rows."""
