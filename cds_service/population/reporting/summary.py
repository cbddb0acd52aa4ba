"""Builds `summary.json`, which the report also displays. The encoded field names are public."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from typing import get_args
from unicodedata import normalize

from msgspec import Struct, field

from cds_service.content.catalog import Content
from cds_service.domain.course import Phase
from cds_service.domain.errors import InputError
from cds_service.domain.resource_types import RESOURCE_TYPES
from cds_service.population.assessment.missing_resource_types import (
    ABSENCE_EFFECTS,
    describe_unknown_types,
    find_unchecked_types,
    find_unknown_types,
)
from cds_service.population.assessment.statistics import RISK_BIN_COUNT, PopulationCounters
from cds_service.population.assessment.worklist_reasons import WORKLIST_REASONS
from cds_service.population.job import PopulationJob
from cds_service.population.plan import JobPlan
from cds_service.population.scan.scanner import list_file_problems

_MEASURE_EXCLUSION_TYPES = ("Procedure", "ServiceRequest")


class NoPatientsError(InputError):
    pass


class Rate(Struct):
    numerator: int = field(name="count")
    denominator: int = field(name="of")
    fraction: float | None = field(name="rate")


class MissingQuestion(Struct):
    """Counts of the patients who lack the answer to one question or questionnaire."""

    label: str
    only_missing_count: int = field(name="only_one_missing")
    """Those who lack no other answer."""
    most_useful_count: int = field(name="most_useful")
    """Those whose range this answer would narrow most."""
    missing_count: int = field(name="lacking")


class ModelStatistics(Struct):
    estimated_count: int = field(name="estimated")
    bounded_count: int = field(name="bounded")
    estimate_histogram: list[int] = field(name="estimates_by_tenth")
    narrow_range_histogram: list[int] = field(name="narrow_ranges_by_tenth")
    """Binned by midpoint. Both histograms are empty unless the model predicts a risk."""
    missing_questions: list[MissingQuestion] = field(name="missing")


class MeasureSummary(Struct):
    year: int
    denominator: int
    excluded_count: int = field(name="excluded")
    remission: Rate
    is_certified: bool = field(default=False, name="certified")


class Summary(Struct):
    as_of: date
    is_complete: bool = field(name="complete")
    problems: list[str]
    """The reasons why patients or findings may be missing."""
    notes: list[str]
    patient_count: int = field(name="patients")
    simulated_patient_count: int = field(name="simulated_patients")
    listed_patient_count: int = field(name="listed")
    unreadable_record_count: int = field(name="unreadable")
    phase_counts: dict[str, int] = field(name="phases")
    finding_counts: dict[str, int] = field(name="findings")
    reason_counts: dict[str, int] = field(name="reasons")
    outcome_rates: dict[str, Rate] = field(name="outcomes")
    without_baseline_count: int = field(name="without_baseline")
    models: dict[str, ModelStatistics]
    cms159: MeasureSummary | None
    ignored_files: list[str]
    version: str


def build_summary(
    job: PopulationJob, counters: PopulationCounters, download_problems: Sequence[str]
) -> Summary:
    plan, content, scans = job.plan, job.content, job.read_scan_results()
    totals, outcomes = counters["totals"], counters["outcomes"]
    seen_types = {*scan.seen_types for scan in scans}
    unknown_types = find_unknown_types(plan, scans, content)
    unchecked_types = find_unchecked_types(plan, scans, content)
    server_error_count = sum(scan.errors.failure_count for scan in scans)
    problems = [
        *download_problems,
        *list_file_problems(plan, scans),
        *describe_unknown_types(unknown_types),
        *_iter_record_problems(seen_types, totals, server_error_count),
    ]
    year = plan.measure_year
    return Summary(
        as_of=plan.as_of,
        is_complete=not problems,
        problems=list(dict.fromkeys(problems)),
        notes=[
            *_iter_staleness_notes(plan),
            *_iter_record_notes(totals),
            *(
                f"The export holds no {type_name} resources. Patients are taken to have none."
                for type_name in ABSENCE_EFFECTS
                if type_name not in seen_types and type_name not in unknown_types
            ),
            *(f"Not checked: the export holds no {name} resources." for name in unchecked_types),
            *_iter_measure_notes(plan, seen_types),
        ],
        patient_count=totals["patients"],
        simulated_patient_count=totals["simulated_patients"],
        listed_patient_count=totals["listed_patients"],
        unreadable_record_count=totals["unreadable_records"],
        phase_counts={phase: counters["phases"][phase] for phase in get_args(Phase)},
        finding_counts=dict(sorted(counters["findings"].items())),
        reason_counts={reason: counters["reasons"][reason] for reason in WORKLIST_REASONS},
        outcome_rates={
            "follow_up": _compute_rate(outcomes["followed_up"], outcomes["with_baseline"]),
            "response": _compute_rate(outcomes["responded"], outcomes["followed_up"]),
            "remission": _compute_rate(outcomes["remitted"], outcomes["followed_up"]),
        },
        without_baseline_count=outcomes["without_baseline"],
        models={
            model_id: _build_model_statistics(model_id, counters, content)
            for model_id in content.models
            if counters[f"{model_id} status"]
        },
        cms159=_build_measure_summary(year, counters["cms159"]) if year else None,
        ignored_files=[*scan.ignored_files for scan in scans],
        version=plan.fingerprint,
    )


def _compute_rate(numerator: int, denominator: int) -> Rate:
    return Rate(numerator, denominator, numerator / denominator if denominator else None)


def _iter_record_problems(
    seen_types: set[str], totals: Counter[str], server_error_count: int
) -> Iterator[str]:
    unrecognised_names = {_normalize_type_name(name) for name in seen_types - RESOURCE_TYPES.keys()}
    for type_name in RESOURCE_TYPES:
        if _normalize_type_name(type_name) in unrecognised_names:
            yield f'Some records were not read: their resourceType must be exactly "{type_name}".'
    if count := totals["unowned_clinical_records"]:
        yield f"Answers or diagnoses with no subject.reference to a Patient: {count:,}."
    if count := totals["unowned_malformed_records"]:
        yield f"Malformed records that name no patient: {count:,}."
    if count := server_error_count:
        yield f"The server says that results may be missing (OperationOutcomes: {count:,})."
    if count := totals["failed_assessments"]:
        yield f"Patients whose assessment failed: {count:,}. Their phase is `unknown`."


def _normalize_type_name(type_name: str) -> str:
    """Returns only the letters of `type_name`, in lower case and without accents."""
    return "".join(filter(str.isalpha, normalize("NFKD", type_name))).lower()


def _iter_record_notes(totals: Counter[str]) -> Iterator[str]:
    if count := totals["unreadable_records"]:
        yield f"Records that could not be read in full: {count:,}. unreadable.csv lists them."
    if count := totals["unowned_records"]:
        yield f"Of those, records that name no patient, and so may be anyone's: {count:,}."
    if count := totals["patients_missing_medications"]:
        yield f"Patients whose orders name a Medication that the export lacks: {count:,}."


def _iter_staleness_notes(plan: JobPlan) -> Iterator[str]:
    """Yields a note if no file is from today or yesterday: a nightly export may have stopped."""
    modified_on = date.fromtimestamp(max(file.mtime_ns for file in plan.files) / 1e9)
    if plan.is_live and (plan.as_of - modified_on).days > 1:
        yield f"The export's newest file was written on {modified_on}. Nothing later is seen."


def _iter_measure_notes(plan: JobPlan, seen_types: set[str]) -> Iterator[str]:
    if not (year := plan.measure_year):
        return
    if plan.as_of.year <= year:
        yield f"CMS159 is provisional until {year} ends: patients not yet due count as unremitted."
    if "Encounter" not in seen_types:
        yield "The export holds no Encounter resources: CMS159 has no denominator."
    elif absent_types := [name for name in _MEASURE_EXCLUSION_TYPES if name not in seen_types]:
        type_names = " or ".join(absent_types)
        yield f"The export holds no {type_names} resources: CMS159 may miss exclusions."


def _build_measure_summary(year: int, counts: Counter[str]) -> MeasureSummary:
    remission = _compute_rate(counts["numerator"], counts["denominator"] - counts["excluded"])
    return MeasureSummary(year, counts["denominator"], counts["excluded"], remission)


def _build_model_statistics(
    model_id: str, counters: PopulationCounters, content: Content
) -> ModelStatistics:
    bin_count = RISK_BIN_COUNT if content.models[model_id].is_risk else 0
    bin_keys = [str(bin_index) for bin_index in range(bin_count)]
    questions = [
        MissingQuestion(
            label=question,
            only_missing_count=counters[f"{model_id} only missing"][question],
            most_useful_count=counters[f"{model_id} most useful"][question],
            missing_count=missing_count,
        )
        for question, missing_count in counters[f"{model_id} missing"].items()
    ]
    questions.sort(
        key=lambda question: (
            -question.only_missing_count,
            -question.most_useful_count,
            -question.missing_count,
            question.label,
        )
    )
    return ModelStatistics(
        estimated_count=counters[f"{model_id} status"]["estimated"],
        bounded_count=counters[f"{model_id} status"]["bounded"],
        estimate_histogram=[counters[f"{model_id} estimated histogram"][key] for key in bin_keys],
        narrow_range_histogram=[counters[f"{model_id} bounded histogram"][key] for key in bin_keys],
        missing_questions=questions,
    )
