"""What is wrong with a data set, as its neighbour graph shows it."""
