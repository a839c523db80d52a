"""Questionnaire scores, learned from a person's streams."""
