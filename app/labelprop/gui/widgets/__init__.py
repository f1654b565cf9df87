"""The parts of the window. Each shows the session and subscribes to its changes."""
