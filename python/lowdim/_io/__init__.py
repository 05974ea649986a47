"""Fitted state as model files and pickles keep it."""
