"""The names that users choose between. Importing this costs nothing."""

DEVICES = ("auto", "cpu", "cuda")
MOST_FACES = 64

STEPS = ("capture", "detect", "fit", "refine", "draw", "encode")
"""What a frame's time is spent on."""
LAYERS = ("heat", "mesh", "contours", "points", "box", "axes", "difference", "timings")
"""From the bottom up."""
PANELS = ("maps", "timings")
