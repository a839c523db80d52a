"""Errors, settings, the table reader, atomic writes and the parallel map."""
