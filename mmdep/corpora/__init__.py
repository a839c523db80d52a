"""Files as users have them, turned into neutral recordings."""
