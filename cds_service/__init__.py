"""Depression decision support from a FHIR chart."""

lazy from cds_service.application.bundle_assessment import assess_bundle

__all__ = ["assess_bundle"]
__version__ = "0.1.0"
