"""Graph cuts: the solver, touch-ups, and their spread to neighbouring frames."""
