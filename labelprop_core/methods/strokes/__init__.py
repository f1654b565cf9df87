"""Strokes as evidence for all the frames around them, whichever method labels from keyframes."""
