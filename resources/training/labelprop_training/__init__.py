"""Fitting the networks of `fused` and `deep`. Run `python -m labelprop_training --help`."""
