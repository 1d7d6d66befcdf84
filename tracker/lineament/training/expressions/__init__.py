"""Learning the networks that read the eyes and the mouth."""
