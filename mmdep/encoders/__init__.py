"""The encoder registry and the transforms that are fitted on training people."""
