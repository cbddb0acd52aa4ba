"""Reads the Patient's birth, death, sex, race and marital status."""

from collections.abc import Iterable
from functools import lru_cache

from cds_service.content.catalog import Content
from cds_service.domain.chart import Person
from cds_service.fhir.datatypes import Coding, Concept, Extension, SecurityLabels
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.answers.values import index_answer_values
from cds_service.fhir.resources import Patient
from cds_service.json_decoding import DECODE_ERRORS

_US_CORE_PREFIX = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-"


def read_person(patient: Patient, content: Content, calendar: Calendar) -> Person:
    birth_date = calendar.parse_date(patient.birth_date)
    death_date = calendar.parse_date(patient.deceased_date_time)
    # Ignore a placeholder death date such as 1900-01-01: a deceased patient gets no warnings.
    if birth_date and death_date and death_date.last_day < birth_date.first_day:
        death_date = None
    return Person(
        birth_date=birth_date,
        is_deceased=patient.deceased_boolean or death_date is not None,
        death_date=death_date.first_day if death_date else None,
        traits=_read_traits(patient.gender, patient.marital_status, patient.extension, content),
        is_simulated=_is_test_data(bytes(patient.meta)),
    )


# Cached because many patients have the same few codes.
@lru_cache(maxsize=1024)
def _read_traits(
    gender: str,
    marital_status: Concept | None,
    patient_extensions: tuple[Extension, ...],
    content: Content,
) -> frozendict[str, frozenset[str]]:
    extensions = {
        extension.url.removeprefix(_US_CORE_PREFIX): extension for extension in patient_extensions
    }

    def read_levels(name: str, codings: Iterable[Coding], text: str = "") -> list[frozenset[str]]:
        value_by_code = index_answer_values(content, name)
        values = [value_by_code.get((coding.system, coding.code)) for coding in codings]
        if level := content.inputs[name].find_level(text):
            values.append(frozenset({level}))
        return [value for value in values if isinstance(value, frozenset)]

    sexes = []
    for key in ("birthsex", "individual-sex", "sex"):
        if extension := extensions.get(key):
            sexes += read_levels(
                "sex",
                [extension.value_coding or Coding(code=extension.value_code)],
                extension.value_code,
            )
    values_by_input = {"sex": sexes + read_levels("sex", (), gender)}
    if marital_status:
        # `text` must match a whole word: Synthea's "S" is a code, and not "separated".
        values_by_input["marital_status"] = read_levels(
            "marital_status", marital_status.coding, marital_status.text
        )
    if race := extensions.get("race"):
        codings = [
            category.value_coding
            for category in race.extension
            if category.url == "ombCategory" and category.value_coding
        ]
        for name in ("race_black", "race_white"):
            # A patient can have several race categories, so sort any "true" level first.
            values_by_input[name] = sorted(
                read_levels(name, codings), key=lambda value: "true" not in value
            )
    return frozendict({name: values[0] for name, values in values_by_input.items() if values})


def _is_test_data(meta: bytes) -> bool:
    try:
        return b"HTEST" in meta and any(
            coding.code == "HTEST" for coding in decode(meta, SecurityLabels).security
        )
    except DECODE_ERRORS:
        return False
