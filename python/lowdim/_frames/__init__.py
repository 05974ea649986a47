"""Users' data from any library: frames, cells, names, rows and distances."""
