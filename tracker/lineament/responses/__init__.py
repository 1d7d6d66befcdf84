"""Filters that turn a face crop into one response map per landmark."""
