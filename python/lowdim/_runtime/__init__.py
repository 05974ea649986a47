"""The threads, progress and build of the compiled core."""
