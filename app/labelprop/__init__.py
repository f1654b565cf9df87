"""The `labelprop` command and its window."""
