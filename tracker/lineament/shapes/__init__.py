"""The 68-point scheme and the geometry of faces."""
