"""Parses medication records and allergies."""
