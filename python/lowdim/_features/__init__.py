"""From a table to vectors: columns, counts and texts."""
