"""Turns charts into a table with a row for each patient: inputs at the index date, and outcome."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta

from msgspec.structs import replace

from cds_service.advice.rendering.gap_text import describe_gap
from cds_service.clinical.course.derivation import derive_course
from cds_service.clinical.model_applicability import NO_DIAGNOSIS_REASON, explain_inapplicability
from cds_service.clinical.model_inputs import YES, InputFinder
from cds_service.clinical.point_in_time import restrict_chart_to_date
from cds_service.clinical.scoring import score_answers
from cds_service.content.catalog import Content
from cds_service.content.models import Model
from cds_service.domain.chart import Chart, Diagnosis
from cds_service.domain.errors import InputError
from cds_service.domain.results import InputValue
from cds_service.domain.values import AllowedValues, Interval
from cds_service.learning.cohorts.outcomes import (
    STUDY_DEFINITIONS,
    PatientExcludedError,
    PatientHistory,
)
from cds_service.learning.prediction import RANGES_COLUMN, format_range
from cds_service.learning.subgroups import get_race_group

Cell = str | float | None
_SUBGROUP_INPUTS = ("sex", "age", "race_black", "race_white")


@dataclass
class Cohort:
    inputs: tuple[str, ...]
    columns: dict[str, list[Cell]]
    patient_count: int = 0
    exclusion_counts: Counter[str] = field(default_factory=Counter)
    undated_counts: Counter[str] = field(default_factory=Counter)
    """Row counts by input, where the value is from the exported Patient and not the index date."""

    @property
    def included_count(self) -> int:
        return len(self.columns["patient"])


def build_cohort(model_id: str, charts: Iterable[Chart], content: Content, as_of: date) -> Cohort:
    """Builds the cohort for `model_id`. `as_of` is the last day that the charts cover."""
    model = content.models.get(model_id)
    if model is None or model.cohort is None:
        supported_ids = ", ".join(
            candidate_id for candidate_id, candidate in content.models.items() if candidate.cohort
        )
        raise InputError(
            f"No cohort can be built from FHIR for {model_id!r}. Use one of: {supported_ids}."
        )
    inputs = tuple(
        name
        for name in model.list_candidate_inputs(content.all_inputs)
        if not content.is_withheld(name)
    )
    headings = [
        "patient",
        "index_date",
        *(["arm"] if model.applies.untreated else []),
        "outcome",
        *inputs,
        RANGES_COLUMN,
        *(f"group_{name}" for name in ("sex", "race", "age")),
        "simulated",
    ]
    cohort = Cohort(inputs, {heading: [] for heading in headings})
    for chart in charts:
        cohort.patient_count += 1
        try:
            row, values = _build_row(chart, model, inputs, content, as_of)
        except PatientExcludedError as error:
            cohort.exclusion_counts[str(error)] += 1
            continue
        for heading, column in cohort.columns.items():
            column.append(row.get(heading))
        cohort.undated_counts.update(
            name for name in inputs if name in values and values[name].origin == "patient"
        )
    return cohort


def _build_row(
    chart: Chart, model: Model, inputs: tuple[str, ...], content: Content, as_of: date
) -> tuple[dict[str, Cell], dict[str, InputValue]]:
    assert model.cohort
    gaps = (gap for gap in chart.gaps if not gap.is_notice)
    if gap_reasons := [describe_gap(gap) for gap in gaps if gap.kind in ("unavailable", "partial")]:
        raise PatientExcludedError(f"The chart could not be read: {gap_reasons[0]}.")
    if not any(diagnosis.group == "mdd" for diagnosis in chart.diagnoses):
        raise PatientExcludedError(NO_DIAGNOSIS_REASON)
    # Clear `deceased`: a later death ends the follow-up but must not exclude the patient.
    living_person = replace(chart.person, is_deceased=False, death_date=None)
    full_chart = restrict_chart_to_date(replace(chart, person=living_person), as_of)
    scores, _ = score_answers(full_chart.answers, content)
    course = derive_course(full_chart, scores, content, as_of)
    history, study = (
        PatientHistory(full_chart, scores, course, content, model, model.cohort),
        STUDY_DEFINITIONS[model.cohort.outcome],
    )

    reason = study.no_index_date_reason
    for index_date in study.find_index_dates(history):
        if index_date > as_of:
            break
        input_values = _find_inputs_as_of(
            index_date, chart, model, (*inputs, *_SUBGROUP_INPUTS), content
        )
        if isinstance(input_values, str):
            reason = f"Not in the model's population. {input_values}"
            continue
        # Without a full follow-up, only patients with an early outcome would be included (selection
        # bias).
        if index_date + timedelta(model.cohort.follow_up_days[0]) > as_of:
            raise PatientExcludedError("The index date is too recent for a full follow-up.")
        row: dict[str, Cell] = {
            name: _get_exact_value(value.allowed_values) for name, value in input_values.items()
        }
        ranges = [
            format_range(name, input_values[name].allowed_values)
            for name in inputs
            if name in input_values and row[name] is None
        ]
        races = {
            name: None if value is None else float(value.allowed_values == YES)
            for name in ("black", "white")
            for value in [input_values.get(f"race_{name}")]
        }
        return row | study.derive_outcome(history, index_date)._asdict() | {
            "patient": chart.patient_id,
            "index_date": str(index_date),
            RANGES_COLUMN: " ".join(ranges) or None,
            "group_sex": row.get("sex"),
            "group_race": get_race_group(races),
            "group_age": row.get("age"),
            "simulated": "true" if chart.person.is_simulated else "false",
        }, input_values
    raise PatientExcludedError(reason)


def _find_inputs_as_of(
    day: date, chart: Chart, model: Model, names: tuple[str, ...], content: Content
) -> dict[str, InputValue] | str:
    """Returns the inputs that `assess` finds on `day`, or the reason the model does not apply."""
    chart = restrict_chart_to_date(
        _drop_later_records(chart, day, untreated=model.applies.untreated), day
    )
    scores, _ = score_answers(chart.answers, content)
    course = derive_course(chart, scores, content, day)
    if reason := explain_inapplicability(model.applies, chart, course, day):
        return reason
    values = InputFinder(chart, scores, course, content, day).find_values(dict.fromkeys(names))
    required_instrument = (
        model.cohort.instrument if model.cohort and model.cohort.outcome == "recurrence" else None
    )
    if required_instrument and not any(
        value.origin.startswith(f"{required_instrument}.") for value in values.values()
    ):
        return f"It needs a recent {content.instruments[required_instrument].name} in remission."
    return values


def _drop_later_records(chart: Chart, day: date, *, untreated: bool) -> Chart:
    """Returns `chart` without records that may postdate `day`: undated or partly dated."""

    def should_keep(diagnosis: Diagnosis) -> bool:
        if diagnosis.recorded_date:
            return diagnosis.recorded_date.last_day <= day
        # Keep these undated diagnoses: they are exclusion criteria and not model inputs.
        return diagnosis.group in ("bipolar_mania", "psychosis")

    # Treatment choice precedes the order, so for `untreated` exclude treatments on `day`.
    last_treatment_day = day - timedelta(untreated)
    return replace(
        chart,
        answers=tuple(
            answer
            for answer in chart.answers
            if answer.effective_date and answer.effective_date.last_day <= day
        ),
        diagnoses=tuple(
            replace(diagnosis, status="active")
            if diagnosis.status == "ended" and not diagnosis.abatement_date
            else diagnosis
            for diagnosis in filter(should_keep, chart.diagnoses)
        ),
        prescriptions=tuple(
            treatment
            for treatment in chart.prescriptions
            if treatment.start and treatment.start <= last_treatment_day
        ),
        procedures=tuple(
            treatment
            for treatment in chart.procedures
            if treatment.day and treatment.day <= last_treatment_day
        ),
    )


def _get_exact_value(allowed: AllowedValues) -> Cell:
    if isinstance(allowed, Interval):
        return allowed.low if allowed.low == allowed.high else None
    return min(allowed) if len(allowed) == 1 else None
