"""What happened where nothing was seen: paths that join the detections on both sides of a gap, and their images."""
