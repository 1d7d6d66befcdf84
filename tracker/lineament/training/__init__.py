"""Learning a model from labelled faces."""
