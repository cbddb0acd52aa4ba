"""Derives supplies, doses and runs from medication records."""
