"""The camera's clock: when each image was really exposed."""
