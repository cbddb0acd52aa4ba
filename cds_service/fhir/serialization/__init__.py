"""Builds the FHIR resources that the product writes."""
