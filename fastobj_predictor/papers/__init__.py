"""The two papers' own networks, which see whole small pictures. The live pipeline does not use them."""
