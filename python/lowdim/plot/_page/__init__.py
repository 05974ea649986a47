"""The interactive page: its data in Python, and beside that its markup, style and scripts."""
