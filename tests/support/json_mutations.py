"""Hypothesis strategies that mutate a valid JSON document and leave most of it parseable."""

import json
from datetime import date

from hypothesis import strategies as st

LONE_SURROGATE = "\ud800"
_EDGE_CASE_STRINGS = [
    *(
        "",
        " ",
        "\0",
        "\n",
        "é" * 5000,
        "9" * 5000,
        "²",
        "٣",
        LONE_SURROGATE,
        "{0}",
        "%s",
        "#",
        "/",
        "|",
    ),
    *("NaN", "inf", "-1", "1e999", "0", "1/0", "http://[", "urn:uuid:", "#m", "Patient/"),
    *("0000", "0001", "0001-01-01", "0001-01-01T00:00:00+14:00", "1900-01", "2024-02-30"),
    *("9999", "9999-12", "9999-12-31", "9999-12-31T23:59:59-14:00", str(date.today().year)),
    *("sertraline 0 mg", f"sertraline {'9' * 400} mg", "take 1/0 tablets every 0 hours"),
    *("1 " * 5000, "Bundle", "OperationOutcome", "Medication", "Patient", "entered-in-error"),
]
_EDGE_CASE_NUMBERS = [
    0,
    -1,
    0.5,
    1e-320,
    1e308,
    -1e308,
    2**31,
    2**63,
    10**400,
    "NaN",
    "inf",
    "-inf",
]
_VALUES_OF_EACH_TYPE = [None, True, 1, "x", [], {}, [None], [{}], [[]]]
_DELETE = object()

any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


def _walk_nodes(value, path=()):
    """Yields the path and value of every node below `value`."""
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key), child
            yield from _walk_nodes(child, (*path, key))


def _replace_node(value, path, replacement):
    """Returns a copy with `replacement` at `path`, or `value` if the path no longer exists."""
    if not path:
        return replacement
    try:
        child = _replace_node(value[path[0]], path[1:], replacement)
        copy = value.copy()
    except LookupError, TypeError, AttributeError:
        return value
    if child is _DELETE:
        del copy[path[0]]
    else:
        copy[path[0]] = child
    return copy


def generate_mutations(document):
    """Generates lists of (path, replacement). Most keep the type, to pass schema validation."""
    nodes = list(_walk_nodes(document))
    string_nodes = [(path, value) for path, value in nodes if isinstance(value, str)]
    number_paths = [path for path, value in nodes if isinstance(value, int | float)]
    any_path = st.sampled_from([path for path, _ in nodes])
    string_path = st.sampled_from([path for path, _ in string_nodes])
    strategies = [
        st.tuples(string_path, st.sampled_from(_EDGE_CASE_STRINGS)),
        st.tuples(
            string_path, st.sampled_from(sorted({value for _, value in string_nodes})) | st.text()
        ),
        st.tuples(any_path, st.just(_DELETE)),
        st.tuples(any_path, st.sampled_from(_VALUES_OF_EACH_TYPE) | any_json),
    ]
    if number_paths:
        strategies.append(
            st.tuples(
                st.sampled_from(number_paths), st.sampled_from(_EDGE_CASE_NUMBERS) | st.floats()
            )
        )
    return st.lists(st.one_of(strategies), min_size=1, max_size=6)


def apply_mutations(document, mutations):
    for path, replacement in mutations:
        document = _replace_node(document, path, replacement)
    return document


def generate_splices(document):
    """Generates (byte offset, count of bytes to delete, bytes to insert)."""
    start = st.integers(0, len(json.dumps(document)))
    return st.tuples(start, st.sampled_from([0, 1, 5, 10**9]), st.binary(max_size=4))


def apply_splice(document, splice):
    raw_json, (start, deleted_count, inserted_bytes) = json.dumps(document).encode(), splice
    return raw_json[:start] + inserted_bytes + raw_json[start + deleted_count :]
