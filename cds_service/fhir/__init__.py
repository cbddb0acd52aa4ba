"""Parses FHIR into a Chart, queries FHIR servers and builds the resources that are written."""
