"""Finding new faces: the scout, dlib, and when to ask them."""
