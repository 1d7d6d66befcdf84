"""The overlay renderer. It needs no display."""
