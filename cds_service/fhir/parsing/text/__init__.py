"""Matches phrases in clinical free text."""
