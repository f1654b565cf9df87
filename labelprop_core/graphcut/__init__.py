"""The graph-cut solver."""
