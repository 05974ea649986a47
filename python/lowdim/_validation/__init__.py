"""From the data and parameters that users pass to what the core takes."""
