"""Builds training tables from FHIR charts."""
