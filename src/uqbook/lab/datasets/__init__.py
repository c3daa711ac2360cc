"""Official sources, the data folder, corruptions and ambiguous digits."""
