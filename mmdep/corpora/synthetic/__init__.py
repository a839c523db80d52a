"""Generators of synthetic input with a planted signal."""
