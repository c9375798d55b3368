"""Each camera's stages, and how a rig of cameras moves: what joins perception to tracking."""
