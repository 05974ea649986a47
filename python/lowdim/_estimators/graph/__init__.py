"""The estimators that embed a graph of neighbours."""
