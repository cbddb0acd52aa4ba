"""The codes that state why part of a chart was not read."""

from enum import IntEnum, auto


class GapReason(IntEnum):
    """The gaps of one source and kind are listed in this order. The numbers are never stored."""

    NESTED_BUNDLES = auto()
    BUNDLE_BELOW_TOTAL = auto()
    BUNDLE_PAGE_MISSING = auto()
    INVALID_COMPARATOR = auto()
    IMPOSSIBLE_DATE = auto()
    MALFORMED_DATE = auto()
    MALFORMED_FIELD = auto()
    DRAFT_FOR_OTHER_PATIENT = auto()
    MALFORMED_DRAFT = auto()
    UNKNOWN_DRUG = auto()
    UNKNOWN_DRUG_WITH_SIMILAR_NAME = auto()
    """Parameter: the known drug name that it resembles."""
    QUESTIONNAIRE_NOT_EXPORTED = auto()
    QUESTIONNAIRE_REQUEST_FAILED = auto()
    """Parameter: the message of the `FetchError`."""
    UNMAPPED_FORM_ITEMS = auto()
    INVALID_NUMBER = auto()
    PANEL_ANSWERS_MISSING = auto()
    PERCENTAGE_FOR_SCORE = auto()
    UNREAD_PREGNANCY_STATUS = auto()
    UNMAPPED_SELF_HARM_QUESTION = auto()
    INVALID_RATIO_OR_RANGE = auto()
    SUBJECT_MISSING = auto()
    MALFORMED_RECORD = auto()
    MALFORMED_RECORD_AT_PATH = auto()
    """Parameter: the JSON path of the element."""
    NESTED_RECORD = auto()
    BATCH_REQUEST_FAILED = auto()
    INVALID_RESOURCE_TYPE = auto()
    SELF_HARM_ANSWER_IS_BOUND = auto()
    UNREAD_SELF_HARM_ANSWER = auto()
    """`Gap.cause` is the fault in the value."""
    INVALID_STATUS = auto()
    TOTAL_IS_BOUND = auto()
    VALUE_MARKED_ABSENT = auto()
    VALUE_OUT_OF_RANGE = auto()
    BOOLEAN_FOR_SCORE = auto()
    UNMAPPED_ANSWER_CODE = auto()
    ENTRY_WITHOUT_RESOURCE = auto()
    INCOMPLETE_FORM = auto()
    """Parameters: the instrument's name, and the sum of its answered items."""
    SEARCH_BELOW_TOTAL = auto()
    UNREAD_DRAFT = auto()
    """`Gap.cause` is the fault in the order, and the parameters are those of the cause."""
    RETIRED_RECORD_REFUSED = auto()
    SEARCH_PAGES_REMAIN = auto()
    PATIENT_NOT_SENT = auto()
    NOT_SENT = auto()
    NOT_LISTED = auto()
    DECLARED_ABSENT = auto()
    EXPORT_INCOMPLETE = auto()
    REQUEST_FAILED = auto()
    """Parameter: the message of the `FetchError`."""
    UNSUPPORTED_TYPE = auto()
    PARTIAL_SCOPE = auto()
    SCOPE_LACKS_CATEGORIES = auto()
    """Parameters: the categories that are not granted."""
    SCOPE_MISSING = auto()
    PATIENT_NOT_EXPORTED = auto()
    TYPE_NOT_EXPORTED = auto()
    TYPE_PARTLY_EXPORTED = auto()
    OTHER_PATIENT = auto()
    SEARCH_NOT_FOUND = auto()
    RETIRED_RECORD_INCOMPLETE = auto()
    SEARCH_FORBIDDEN = auto()
    CODE_SEARCH_REFUSED = auto()
    SERVER_NOTICE = auto()
    """Parameter: the notice's code."""
    RESULTS_WITHHELD = auto()
    RESULTS_INCOMPLETE = auto()
    VALUE_WITHHELD = auto()
    SURVIVING_RECORD_UNREAD = auto()
    DUPLICATE_ID = auto()
