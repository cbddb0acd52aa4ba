"""The scan's line filter keeps every line that a full parse keeps."""

import json
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cds_service.bulk_data.export_files import read_blocks
from cds_service.content.loading import load_content
from cds_service.content.terminology import LOINC
from cds_service.demo.charts import SimulatedChart, build_concept
from cds_service.domain.resource_types import RESOURCE_TYPES
from cds_service.fhir.dates import Calendar
from cds_service.fhir.parsing.answers.question_patterns import TRIGGER_LISTS
from cds_service.fhir.parsing.answers.self_harm_questions import get_self_harm_codes
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.population.scan.partitioning import (
    ExtraResources,
    ResourcePartitioner,
    get_line_filter,
)
from tests.support.population import TODAY

UNRELATED_LINE = json.dumps(
    SimulatedChart(TODAY).add_observation("8867-4", 70, days_ago=1).resources[0]
).encode()
TEXT_NAMES = [
    *("pHq9 TOTAL", "GAD-7 score", "Montgomery-Åsberg total", "MONTGOMERY ÅSBERG", "HAM-D 17"),
    *("PHQ item 9", "Wished you\nwere\u00a0DEAD?", "self/harm", "Suicidal", "HACERSE DAÑO"),
    *("Life isn\u2019t worth living", 'Ending "your"\tlife', "<b>C-SSRS</b>"),
]


def serialize_randomly(value, random, escape_probability):
    """Returns `value` as one JSON line, with random key order, whitespace and escapes."""

    def choose_whitespace():
        return random.choice(("", "", "", " ", "\t ", "\r"))

    def encode_character(character):
        if random.random() < escape_probability:
            return random.choice(("\\u%04x", "\\u%04X")) % ord(character)
        return (
            "\\/"
            if character == "/" and random.random() < 0.5
            else json.dumps(character, ensure_ascii=False)[1:-1]
        )

    def encode_node(node):
        if isinstance(node, dict):
            pairs = random.sample(list(node.items()), len(node))
            return (
                "{"
                + ",".join(
                    f"{encode_node(key)}{choose_whitespace()}:{choose_whitespace()}{encode_node(child)}"
                    for key, child in pairs
                )
                + "}"
            )
        if isinstance(node, list):
            return f"[{choose_whitespace()}{','.join(map(encode_node, node))}]"
        return (
            f'"{"".join(map(encode_character, node))}"'
            if isinstance(node, str)
            else json.dumps(node)
        )

    return encode_node(value).encode()


def build_resource_strategy(content):
    tables = (content.conditions, content.medications, content.procedures)
    mapped_codings = [
        (system, code) for table in tables for system in table for code in table[system]
    ]
    coded_concepts = st.one_of(
        st.sampled_from(sorted(content.slot_by_coding)),
        st.sampled_from(mapped_codings),
        st.sampled_from([(LOINC, "8867-4"), (LOINC, "144261-60"), ("urn:other", "44261-6")]),
    ).map(lambda pair: build_concept(*pair))
    names = st.sampled_from(["Zoloft 50 mg", "PHENELZINE", "aspirin", "PHQ-9", "Depression"])
    names |= st.sampled_from(TEXT_NAMES)
    coded_concepts |= st.sampled_from(sorted(get_self_harm_codes(content))).map(
        lambda pair: build_concept(*pair)
    )
    codes = coded_concepts | names.map(lambda name: {"text": name})
    codes |= names.map(lambda name: {"coding": [{"system": "urn:x", "code": "1", "display": name}]})
    resource_types = st.just("Observation") | st.sampled_from([*RESOURCE_TYPES, "Encounter"])
    patient_references = st.just({"reference": "Patient/p"})
    return st.fixed_dictionaries(
        {"resourceType": resource_types},
        optional={
            "code": codes,
            "valueCodeableConcept": codes,
            "valueString": names,
            "subject": patient_references,
            "patient": patient_references,
            "component": st.lists(st.fixed_dictionaries({"code": codes}), max_size=2),
            "medicationCodeableConcept": codes,
            "medicationReference": st.just({"reference": "Medication/m"}),
            "reasonCode": st.lists(codes, max_size=1),
        },
    )


def is_kept(line, content):
    reader = ChartReader(content, Calendar(None))
    reader.add_resource(line)
    return any(reader.resources.values())


def filter_lines(lines, content, line_ending=b"\n"):
    """Returns the lines that pass the filter when `lines` is padded with `UNRELATED_LINE`.

    A block's first and last lines always pass, and every line passes if most lines match.
    """
    padding = [UNRELATED_LINE] * (9 + sum(map(len, lines)) // len(UNRELATED_LINE))
    block = line_ending.join([*padding, *lines, UNRELATED_LINE, b""])
    candidates = list(get_line_filter(content, ExtraResources()).iter_candidate_lines(block))
    assert all(block[start:].startswith(line) for start, line in candidates)
    return {line.strip() for _, line in candidates}


@pytest.fixture(scope="module")
def overlay_content(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "mappings").mkdir()
    codes = "{'PHQ/9': phq-9.total, 'é\"1': phq-9.9, '7': phq-9.1, 'a.b*c+(d': phq-9.2}"
    (site / "mappings/local.yaml").write_text(f"observations: {{'urn:site': {codes}}}")
    (site / "mappings/ru.yaml").write_text("self_harm_questions: {ru: {topics: [суицид*]}}")
    return load_content(site)


@pytest.fixture(scope="module")
def shared_partitioner(content):
    """Shared by all examples, so that each runs against the results cached by the others."""
    kept_resources = []
    return ResourcePartitioner(content, ExtraResources(), kept_resources.append), kept_resources


@settings(max_examples=200)
@given(st.data(), st.randoms(use_true_random=True), st.sampled_from([0, 0.01, 0.3]))
def test_the_scan_keeps_every_line_that_a_full_parse_keeps(
    content, shared_partitioner, data, random, escape_probability
):
    resources = data.draw(st.lists(build_resource_strategy(content), min_size=1, max_size=6))
    lines = [serialize_randomly(resource, random, escape_probability) for resource in resources]
    partitioner, kept_resources = shared_partitioner
    kept_resources.clear()

    for line in sorted(filter_lines(lines, content, random.choice((b"\n", b"\r\n")))):
        partitioner.add_resource(line, 0)

    assert {line for line in lines if is_kept(line, content)} <= {
        resource.raw_json for resource in kept_resources
    }


@pytest.mark.parametrize("escape_probability", [0, 0.02])
def test_every_mapped_code_passes_the_filter_including_site_codes(
    overlay_content, escape_probability
):
    random = Random(1)
    observations = (
        {"resourceType": "Observation", "code": build_concept(*coding)}
        for coding in overlay_content.slot_by_coding
    )
    lines = [serialize_randomly(resource, random, escape_probability) for resource in observations]

    assert all(is_kept(line, overlay_content) for line in lines)
    assert set(lines) <= filter_lines(lines, overlay_content)


@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_every_name_and_phrase_passes_the_filter(content, overlay_content, ensure_ascii):
    groups = content.self_harm_questions.values()
    phrases = [*getattr(group, name) for group in groups for name in TRIGGER_LISTS]
    names = [*TEXT_NAMES, *(phrase.replace("*", "s").upper() for phrase in phrases)]

    for used_content, texts in ((content, names), (overlay_content, ["Суицидальные мысли"])):
        observations = ({"resourceType": "Observation", "code": {"text": text}} for text in texts)
        lines = [
            json.dumps(resource, ensure_ascii=ensure_ascii).encode() for resource in observations
        ]
        assert all(is_kept(line, used_content) for line in lines)
        assert set(lines) <= filter_lines(lines, used_content)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("SI/HI", True), ("Current\nSI", True), ("\u201cSI\u201d", True), ("Vision basics", False)],
)
def test_an_abbreviation_passes_only_as_a_word(content, name, expected):
    line = json.dumps({"resourceType": "Observation", "code": {"text": name}}).encode()

    assert is_kept(line, content) is expected
    assert (line in filter_lines([UNRELATED_LINE] * 20 + [line], content)) is expected


def test_unrelated_lines_do_not_pass_the_filter(content):
    lines = [UNRELATED_LINE.replace(b"p1-1", rb"\u003cdiv\u003e%d" % index) for index in range(50)]

    lines += [line.replace(b': "Observation"', b' :  "Encounter"') for line in lines]

    assert filter_lines(lines, content) == {UNRELATED_LINE}


def test_a_line_truncated_at_either_end_passes_the_filter(content):
    lines = [UNRELATED_LINE[:40], UNRELATED_LINE[40:]]

    assert set(lines) <= filter_lines(lines, content)
    assert set(lines) <= filter_lines(lines, content, b"\r\n")


@given(st.lists(st.text("ab", max_size=9), min_size=1), st.integers(1, 20))
def test_the_byte_ranges_of_a_file_hold_each_line_once(tmp_path_factory, lines, range_bytes):
    path, data = tmp_path_factory.getbasetemp() / "split", "\n".join(lines).encode()
    path.write_bytes(data)

    blocks = [
        block
        for start in range(0, len(data), range_bytes)
        for block in read_blocks(path, start, start + range_bytes)
    ]

    assert b"".join(block for _, block in blocks) == data
    assert all(
        data[offset:].startswith(block) and data[offset - 1 : offset] in b"\n"
        for offset, block in blocks
    )
