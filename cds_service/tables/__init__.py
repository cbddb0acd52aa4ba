"""Reads, scores and writes tabular files."""
