"""YouTube searches, saved as a folder that corpora reads."""
