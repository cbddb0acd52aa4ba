"""Fetches resources from FHIR servers."""
