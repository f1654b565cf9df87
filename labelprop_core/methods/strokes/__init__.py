"""Strokes as evidence for the frames around them."""
