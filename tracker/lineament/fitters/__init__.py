"""Methods that turn response maps into a shape."""
