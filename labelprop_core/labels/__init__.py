"""Classes, results, spans and the array conventions."""
