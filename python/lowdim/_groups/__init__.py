"""What sets groups of rows apart, and their names."""
