"""Loads and saves the chart of a SMART session."""
