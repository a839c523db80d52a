"""Validated settings, and how presets, files and --set combine."""
