"""Fitted networks and pretrained models."""
