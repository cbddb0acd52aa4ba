"""Derives episodes, treatment trials and progress."""
