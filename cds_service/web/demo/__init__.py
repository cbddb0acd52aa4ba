"""The demonstration app."""
