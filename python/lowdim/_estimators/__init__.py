"""The estimators, a folder for each family, and what they share."""
