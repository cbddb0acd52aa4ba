"""Renders findings as text, for output only. It takes no clinical decision."""
