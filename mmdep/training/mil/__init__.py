"""Labels for videos, learned from the labels of their bags."""
