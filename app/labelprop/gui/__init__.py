"""The window. Imports point one way: the window and its widgets, then commands and tools, then state and jobs."""
