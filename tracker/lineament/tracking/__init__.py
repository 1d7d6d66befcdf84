"""From frames to faces that keep their identity."""
