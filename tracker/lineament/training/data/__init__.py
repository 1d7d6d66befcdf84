"""Labelled faces, and the changed copies that training learns from."""
