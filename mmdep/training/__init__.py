"""Fitting and predicting."""
