"""Metrics, intervals, splits and comparisons: arrays in, numbers out."""
