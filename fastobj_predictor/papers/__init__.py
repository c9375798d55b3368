"""All that serves only the two papers' data. The live pipeline uses none of it."""
