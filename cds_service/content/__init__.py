"""Loads and validates the mappings, models and hooks directories and the site's overlay."""
