"""All that makes LabelProp's fitted weights. Run `python -m labelprop_training --help`."""
