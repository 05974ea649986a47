"""Maps of items from their dissimilarities."""
