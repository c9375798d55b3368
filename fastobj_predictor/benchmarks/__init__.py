"""All that only measures the product."""
