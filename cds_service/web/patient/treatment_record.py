"""Describes a patient's treatment, prescribing cautions and self-harm history."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from typing import NamedTuple

from cds_service.advice.rendering.drug_text import capitalize_first, format_latest_dose
from cds_service.advice.rendering.formatting import (
    format_count,
    format_date,
    format_partial_date,
    render_text,
)
from cds_service.advice.rendering.reassurance import mask_verdict
from cds_service.clinical.course.progress import list_current_trials
from cds_service.clinical.safety.maoi_interactions import list_chart_exposures
from cds_service.clinical.safety.self_harm_signals import SelfHarmSignal
from cds_service.content.catalog import Content
from cds_service.domain.chart import Answer, Chart
from cds_service.domain.course import Course, Trial
from cds_service.domain.values import PartialDate
from cds_service.forms.answer_text import describe_answers

_THERAPY_ABBREVIATIONS = {"cbt": "CBT", "ipt": "IPT", "ect": "ECT", "tms": "TMS"}
_OUTCOME_LABELS = {
    None: "Outside this episode",
    "intolerant": "Not tolerated",
    "early": "Too early to judge",
    "inadequate": "Too short or too low",
}
_CAUTION_GROUPS = (
    "bipolar_mania",
    "psychosis",
    "seizure_disorder",
    "anorexia_bulimia",
    "eating_disorder_other",
)


class TrialRow(NamedTuple):
    drug: str
    doses: str
    dates: str
    outcome: str


def format_date_range(first: date, last: date) -> str:
    return format_date(first) if first == last else f"{format_date(first)} to {format_date(last)}"


def format_milligrams(daily_mg: float) -> str:
    return f"{round(daily_mg, 1):g}"


def format_daily_dose(daily_mg: float | None) -> str:
    return (
        "dose unknown" if daily_mg is None else f"{format_milligrams(daily_mg)}\N{NO-BREAK SPACE}mg"
    )


def get_therapy_label(group: str) -> str:
    return _THERAPY_ABBREVIATIONS.get(group, group.replace("_", " ").capitalize())


def build_trial_rows(course: Course, *, is_withheld: bool) -> list[TrialRow]:
    """Returns a row for each trial and augmentation, newest first."""
    trials = sorted((*course.trials, *course.augmentations), key=lambda trial: trial.start)
    return [
        TrialRow(
            capitalize_first(trial.ingredient),
            ", then ".join(format_daily_dose(step.daily_mg) for step in trial.doses),
            _format_trial_dates(trial),
            "Augmentation"
            if trial in course.augmentations
            else _describe_outcome(trial, is_withheld),
        )
        for trial in reversed(trials)
    ]


def _format_trial_dates(trial: Trial) -> str:
    text = f"{format_date(trial.start)} to {format_date(trial.end) if trial.end else 'now'}"
    text += "" if trial.is_end_known else " (end assumed)"
    return text + (
        f", {format_count(len(trial.supply_gaps), 'gap')} in supply" if trial.supply_gaps else ""
    )


def _describe_outcome(trial: Trial, is_withheld: bool) -> str:
    outcome = trial.outcome or ("intolerant" if trial.is_not_tolerated else None)
    if outcome == "unresolved":
        are_doses_known = all(step.daily_mg is not None for step in trial.doses)
        return "Outcome unknown" if are_doses_known else "Dose or outcome unknown"
    return (
        _OUTCOME_LABELS.get(outcome)
        or mask_verdict(str(outcome), is_withheld=is_withheld).capitalize()
    )


def mark_text_match(text: str, content: Content) -> str:
    return render_text(content, "fromtext", "summary", summary=text)


def list_prescribing_facts(
    chart: Chart, course: Course, coded_cautions: Collection[str], content: Content, as_of: date
) -> Iterator[tuple[str, str]]:
    """Yields the label and text of each fact that the order checks also use.

    `chart` and `course` include text matches; `coded_cautions` are the course's without them.
    """
    if therapy := course.therapy:
        period = format_date_range(therapy.first_day, therapy.last_day)
        session_text = format_count(therapy.session_count, "session")
        yield "Therapy", f"{get_therapy_label(therapy.group)}, {session_text}, {period}"
    augmentations = [trial for trial in course.augmentations if trial.end is None]
    if augmentations:
        descriptions = (
            f"{format_latest_dose(trial)} since {format_date(trial.start)}"
            for trial in augmentations
        )
        yield "Augmentation", capitalize_first("; ".join(descriptions))
    listed_ingredients = {
        trial.ingredient for trial in (*list_current_trials(course), *augmentations)
    }
    if other_drugs := [
        format_latest_dose(drug)
        for drug in course.current_drugs
        if drug.ingredient not in listed_ingredients
    ]:
        yield "Other relevant drugs", capitalize_first(", ".join(other_drugs))
    current_ingredients = {drug.ingredient for drug in course.current_drugs}
    interacting_ingredients = {
        exposure.ingredient
        for exposure in list_chart_exposures(chart.prescriptions, content, as_of)
        if exposure.washout_end > as_of
        and content.ingredients[exposure.ingredient].role not in ("augmenting", "stabiliser")
    }
    if inactive_ingredients := sorted(interacting_ingredients - current_ingredients):
        yield "Recently ended or yet to start", capitalize_first(", ".join(inactive_ingredients))
    intolerances = {
        intolerance.drug_class or intolerance.ingredient for intolerance in chart.intolerances
    }
    intolerances |= {
        prescription.ingredient
        for prescription in chart.prescriptions
        if prescription.is_not_tolerated
    }
    if intolerances:
        yield "Allergy or intolerance", capitalize_first(", ".join(sorted(intolerances)))
    if cautions := list(_list_cautions(chart, course, coded_cautions, content)):
        yield "Bears on prescribing", capitalize_first("; ".join(cautions))


def _list_cautions(
    chart: Chart, course: Course, coded_cautions: Collection[str], content: Content
) -> Iterator[str]:
    if "pregnancy" in course.cautions:
        yield (
            "pregnancy" if "pregnancy" in coded_cautions else mark_text_match("pregnancy", content)
        )
    for group in _CAUTION_GROUPS:
        diagnoses = [
            diagnosis
            for diagnosis in chart.diagnoses
            if diagnosis.group == group or (group == "psychosis" and diagnosis.is_psychotic)
        ]
        coded_diagnoses = [
            diagnosis for diagnosis in diagnoses if diagnosis not in chart.text_diagnoses
        ]
        if diagnoses:
            latest_day = max(
                (
                    diagnosis.recorded_day
                    for diagnosis in coded_diagnoses or diagnoses
                    if diagnosis.recorded_day
                ),
                default=None,
            )
            text = content.condition_groups[group] + (
                f" (recorded {latest_day.year})" if latest_day else ""
            )
            yield text if coded_diagnoses else mark_text_match(text, content)


def describe_replaced_answers(answers: Iterable[Answer], content: Content) -> list[str]:
    """Returns a line for each instrument and instant, newest first."""
    answers_by_entry: dict[tuple[PartialDate, str], list[Answer]] = defaultdict(list)
    for answer in answers:
        instrument_id = answer.slot.partition(".")[0]
        if answer.effective_date and instrument_id in content.instruments:
            answers_by_entry[answer.effective_date, instrument_id].append(answer)
    return [
        f"{content.instruments[instrument_id].name} of {format_date(effective_date.first_day)}: "
        f"{describe_answers(entry_answers, content)}"
        for (effective_date, instrument_id), entry_answers in sorted(
            answers_by_entry.items(), reverse=True
        )
    ]


def describe_self_harm(signal: SelfHarmSignal, content: Content) -> str:
    date_text = format_partial_date(signal.effective_date)
    if signal.kind == "condition":
        name = capitalize_first(content.condition_groups[signal.subject])
        return f"{name} {date_text}" if signal.is_urgent else f"{name}, recorded {date_text}"
    name = content.instruments[signal.subject].name
    if signal.kind == "lifetime":
        return f"Suicidal behaviour at some time in life, reported on the {name} {date_text}"
    if signal.kind == "implied":
        return f"Positive answer implied by a {name} of {signal.total:g} {date_text}"
    return f"Positive answer on the {name} {date_text}"
