"""Handles CDS Hooks calls and their feedback."""
