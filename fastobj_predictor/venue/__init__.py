"""What is learned of a place: gravity, drag and surfaces."""
