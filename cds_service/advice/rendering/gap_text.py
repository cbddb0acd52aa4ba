"""Renders the reason of a gap as text."""

from cds_service.domain.chart import Gap
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.resource_types import PREFETCH_TYPES
from cds_service.json_decoding import NESTING_LIMIT_MESSAGE

# A numbered placeholder is an index into `Gap.parameters`.
_TEMPLATES = {
    GapReason.NESTED_BUNDLES: "Bundles are nested too deeply",
    GapReason.BUNDLE_BELOW_TOTAL: "a Bundle holds fewer results than its total",
    GapReason.BUNDLE_PAGE_MISSING: "a Bundle's next page was not given",
    GapReason.INVALID_COMPARATOR: "a comparator is not one of FHIR's",
    GapReason.IMPOSSIBLE_DATE: "a date is in the future or before birth",
    GapReason.MALFORMED_DATE: "a date is not in FHIR's form",
    GapReason.MALFORMED_FIELD: "a date or field is malformed",
    GapReason.DRAFT_FOR_OTHER_PATIENT: (
        "a draft order is for another patient, and was not checked"
    ),
    GapReason.MALFORMED_DRAFT: "a draft order is malformed",
    GapReason.UNKNOWN_DRUG: "a drug could not be identified",
    GapReason.UNKNOWN_DRUG_WITH_SIMILAR_NAME: (
        "a drug could not be identified; its name is like {0}"
    ),
    GapReason.QUESTIONNAIRE_NOT_EXPORTED: "a form's Questionnaire is unread",
    GapReason.QUESTIONNAIRE_REQUEST_FAILED: "a form's Questionnaire is unread: {0}",
    GapReason.UNMAPPED_FORM_ITEMS: "a form's items are not mapped",
    GapReason.INVALID_NUMBER: "a number does not fit its question",
    GapReason.PANEL_ANSWERS_MISSING: "a panel's answers were not found",
    GapReason.PERCENTAGE_FOR_SCORE: "a percentage was given for a raw score",
    GapReason.UNREAD_PREGNANCY_STATUS: "a pregnancy status was not read",
    GapReason.UNMAPPED_SELF_HARM_QUESTION: "a question about self-harm is not mapped",
    GapReason.INVALID_RATIO_OR_RANGE: "a ratio or range does not fit its question",
    GapReason.SUBJECT_MISSING: "a record does not say whose it is",
    GapReason.MALFORMED_RECORD: "a record is malformed",
    GapReason.MALFORMED_RECORD_AT_PATH: "a record is malformed at {0}",
    GapReason.NESTED_RECORD: f"a record is {NESTING_LIMIT_MESSAGE}",
    GapReason.BATCH_REQUEST_FAILED: "a request in a batch failed",
    GapReason.INVALID_RESOURCE_TYPE: "a resourceType is not one of FHIR's",
    GapReason.SELF_HARM_ANSWER_IS_BOUND: "a self-harm answer is given only as a bound",
    GapReason.UNREAD_SELF_HARM_ANSWER: "a self-harm answer was not read: {cause}",
    GapReason.INVALID_STATUS: "a status is missing or not one of FHIR's",
    GapReason.TOTAL_IS_BOUND: "a total is given only as a bound",
    GapReason.VALUE_MARKED_ABSENT: "a value is both given and marked absent",
    GapReason.VALUE_OUT_OF_RANGE: "a value is outside its instrument's range",
    GapReason.BOOLEAN_FOR_SCORE: "a yes or no was given for a score",
    GapReason.UNMAPPED_ANSWER_CODE: "an answer's code is not mapped",
    GapReason.ENTRY_WITHOUT_RESOURCE: "an entry lacks its `resource` wrapper",
    GapReason.INCOMPLETE_FORM: "an incomplete {0} already adds up to {1}",
    GapReason.SEARCH_BELOW_TOTAL: "fewer results were sent than were found",
    GapReason.UNREAD_DRAFT: "in a draft order, {cause}",
    GapReason.RETIRED_RECORD_REFUSED: "it was not read",
    GapReason.SEARCH_PAGES_REMAIN: "more pages exist",
    GapReason.PATIENT_NOT_SENT: "no readable Patient with that id was sent",
    GapReason.NOT_SENT: "not sent, and no allowed FHIR server to ask",
    GapReason.NOT_LISTED: "not sent, and not in the service's `prefetch` list",
    GapReason.DECLARED_ABSENT: "not sent, as `site.absent_sources` expects",
    GapReason.EXPORT_INCOMPLETE: "part of the export is missing",
    GapReason.REQUEST_FAILED: "{0}",
    GapReason.UNSUPPORTED_TYPE: "the FHIR server does not support this resource type",
    GapReason.PARTIAL_SCOPE: "the access token covers only some {resource_type} resources",
    GapReason.SCOPE_LACKS_CATEGORIES: (
        "the access token covers only some {resource_type} resources, "
        "without the category {alternatives}"
    ),
    GapReason.SCOPE_MISSING: "the access token has no scope for {resource_type}",
    GapReason.PATIENT_NOT_EXPORTED: "the export has no Patient resource with this id",
    GapReason.TYPE_NOT_EXPORTED: "the export holds no {resource_type} resources",
    GapReason.TYPE_PARTLY_EXPORTED: "the export lacks some {resource_type} resources",
    GapReason.OTHER_PATIENT: "the records sent are about another patient",
    GapReason.SEARCH_NOT_FOUND: "the server answers 404 to some of the searches for them",
    GapReason.RETIRED_RECORD_INCOMPLETE: "the server did not send all of it",
    GapReason.SEARCH_FORBIDDEN: "the server forbids some of the searches for them",
    GapReason.CODE_SEARCH_REFUSED: (
        "the server refuses a search by code, so only the usual categories were read"
    ),
    GapReason.SERVER_NOTICE: "the server says that it may withhold some (notice {0})",
    GapReason.RESULTS_WITHHELD: "the server says that it withheld results",
    GapReason.RESULTS_INCOMPLETE: "the server says that results may be missing",
    GapReason.VALUE_WITHHELD: "the server withheld a value",
    GapReason.SURVIVING_RECORD_UNREAD: "this record was merged into another, which was not read",
    GapReason.DUPLICATE_ID: "two different records have the same id",
}


def describe_gap(gap: Gap) -> str:
    """Returns the reason as plain text with no final period. It never quotes the chart."""
    return _TEMPLATES[gap.reason].format(
        *gap.parameters,
        alternatives=" or ".join(gap.parameters),
        cause=_TEMPLATES[gap.cause].format(*gap.parameters) if gap.cause else "",
        resource_type=PREFETCH_TYPES.get(gap.source),
    )
