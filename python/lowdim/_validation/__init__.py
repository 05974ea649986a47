"""Checks of the parameters that users pass."""
