"""Downloads and reads FHIR Bulk Data exports."""
