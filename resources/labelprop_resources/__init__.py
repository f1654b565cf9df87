"""Data that ships with LabelProp: class presets and fitted weights."""
