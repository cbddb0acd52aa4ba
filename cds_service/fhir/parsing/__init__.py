"""Parses FHIR JSON into a Chart."""
