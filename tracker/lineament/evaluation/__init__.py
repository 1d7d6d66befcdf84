"""Measuring a model on labelled faces."""
