"""The chart as read when the patient page was opened, reused to assess each changed answer."""

from msgspec import Struct

from cds_service.application.smart.sessions import EhrClient
from cds_service.content.catalog import Content
from cds_service.domain.chart import Chart
from cds_service.fhir.datatypes import Element
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.chart_loading import load_chart
from cds_service.fhir.parsing.identifiers import find_record_number
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.http.transport import FetchError
from cds_service.json_decoding import DECODE_ERRORS

# The page shows the name whose `HumanName.use` has the lowest rank.
_RANK_BY_NAME_USE = {"usual": 0, "official": 1, "old": 3, "maiden": 3}
_DEFAULT_NAME_RANK = 2


class _HumanName(Element):
    use: str = ""
    text: str = ""
    family: str = ""
    given: tuple[str | None, ...] = ()


class _PatientDemographics(Element):
    name: tuple[_HumanName, ...] = ()
    gender: str = ""
    birth_date: str = ""


class PatientIdentity(Struct, frozen=True):
    name: str
    gender: str
    birth_date: str
    record_number: str


class ChartSnapshot(Struct, frozen=True):
    identity: PatientIdentity
    chart: Chart


def take_snapshot(ehr: EhrClient, patient_id: str, content: Content) -> ChartSnapshot:
    reader = ChartReader(content, Calendar.from_current_date(content.time_zone))
    patient_json = ehr.read_chart(reader)
    if f"Patient/{patient_id}" not in reader.resources["Patient"]:
        raise FetchError("the FHIR server did not send this patient")
    return ChartSnapshot(_parse_identity(patient_json), load_chart(reader, patient_id, "server"))


def _parse_identity(patient_json: bytes) -> PatientIdentity:
    try:
        patient = decode(patient_json, _PatientDemographics)
    except DECODE_ERRORS:
        raise FetchError("the patient's name could not be read") from None
    name = min(
        patient.name,
        key=lambda human_name: _RANK_BY_NAME_USE.get(human_name.use, _DEFAULT_NAME_RANK),
        default=_HumanName(),
    )
    return PatientIdentity(
        " ".join(filter(None, (*name.given, name.family))) or name.text or "Name not on record",
        patient.gender,
        patient.birth_date,
        find_record_number(patient_json) or "",
    )
