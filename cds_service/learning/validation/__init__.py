"""Evaluates a model on a site's patients."""
