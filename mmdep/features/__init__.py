"""Recordings turned into streams, and the cache that keeps them."""
