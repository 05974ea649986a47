"""From a file to the rows that an estimator sees. It needs Arrow, and prints nothing."""
