"""The CDS Hooks routes."""
