"""Renders the treatment history of the `progress` finding."""

from functools import partial
from typing import assert_never

from cds_service.advice.rendering.drug_text import capitalize_first, format_dose
from cds_service.advice.rendering.formatting import (
    format_count,
    format_date,
    format_list,
    get_fall_percent,
    render_text,
)
from cds_service.content.catalog import Content
from cds_service.domain.findings.history import (
    CurrentDrugs,
    DrugStart,
    EndedTrial,
    EndedTrials,
    ExistingReferral,
    HistoryEntry,
    IntakeUnverified,
    PositiveScreen,
    RecordedDiagnosis,
    Recurrence,
    ScoreChange,
    ScoreConflict,
    TherapySessions,
    TreatmentHistory,
    UncountedDrugs,
    UnjudgedDrugs,
)


def render_history(history: TreatmentHistory, content: Content) -> str:
    return " ".join(_render_entry(entry, content) for entry in history.entries)


def render_screen(screen: PositiveScreen, content: Content) -> str:
    score = f"{content.instruments[screen.instrument].name} {screen.total}"
    return render_text(content, "progress", screen.kind, score=score, day=format_date(screen.day))


def _render_entry(entry: HistoryEntry, content: Content) -> str:
    render = partial(render_text, content, "progress")
    match entry:
        case ScoreChange():
            text = _render_change(entry, content)
        case IntakeUnverified():
            text = render("limit")
        case ScoreConflict():
            text = render(
                "conflict",
                instrument=content.instruments[entry.instrument].name,
                day=format_date(entry.day),
                others=format_list(map(str, entry.conflicting_totals)),
                total=entry.total,
            )
        case PositiveScreen():
            text = f"{render_screen(entry, content)}."
        case RecordedDiagnosis():
            text = render("diagnosed", diagnosis=content.condition_groups[entry.group])
        case Recurrence():
            text = render("recurrence", day=format_date(entry.start))
        case DrugStart() if entry.total is None:
            text = render("since", drug=capitalize_first(entry.name), day=format_date(entry.day))
        case DrugStart():
            text = render(
                "at_switch", total=entry.total, drug=entry.name, day=format_date(entry.day)
            )
        case CurrentDrugs():
            drugs = (f"{format_dose(dose)} since {format_date(day)}" for dose, day in entry.doses)
            text = render("beside" if entry.is_additional else "taking", drugs=format_list(drugs))
        case UnjudgedDrugs():
            text = render(entry.kind, drugs=format_list(entry.names))
        case UncountedDrugs():
            key = "not_counted" if entry.is_start_known else "start_unknown"
            text = render(key, drugs=format_list(map(format_dose, entry.doses)))
        case TherapySessions():
            text = render(
                "therapy",
                therapy=capitalize_first(content.procedure_groups[entry.group]),
                sessions=format_count(entry.session_count, "session"),
                day=format_date(entry.last_day),
            )
        case EndedTrials():
            trials = (_render_ended_trial(trial, content) for trial in entry.trials)
            text = render("earlier", trials="; ".join(trials))
        case ExistingReferral():
            text = render(f"referred_{entry.service}")
        case _:
            assert_never(entry)
    return text


def _render_change(change: ScoreChange, content: Content) -> str:
    render = partial(
        render_text,
        content,
        "progress",
        first=format_date(change.start_day),
        last=format_date(change.latest_day),
    )
    difference = change.latest_total - change.start_total
    if difference < 0:
        return render("fell", percent=get_fall_percent(change.start_total, change.latest_total))
    return (
        render("rose", points=format_count(difference, "point")) if difference else render("level")
    )


def _render_ended_trial(trial: EndedTrial, content: Content) -> str:
    render, day = partial(render_text, content, "progress"), format_date(trial.day)
    text = f"{trial.name}, {render(f'ended_{trial.ending}', day=day, ordered=day)}"
    outcome = trial.outcome and render(f"trial_{trial.outcome}")
    return f"{text} ({outcome})" if outcome else text
