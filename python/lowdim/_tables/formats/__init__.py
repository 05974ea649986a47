"""A reader for each kind of file. `cli/_read.py` chooses among them."""
