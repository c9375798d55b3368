"""The two papers' own networks, which see whole small images. The live pipeline does not use them."""
