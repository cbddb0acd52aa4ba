"""Formats drugs, doses, trials and durations."""

from cds_service.advice.rendering.formatting import format_count, format_date, render_text
from cds_service.content.catalog import Content
from cds_service.domain.course import Trial, TrialEnding
from cds_service.domain.findings.drugs import Dose, TrialPeriod

_KEYS_BY_ENDING: dict[TrialEnding | None, str] = {
    None: "ongoing",
    "stopped": "ended",
    "ran_out": "ended",
    "replaced": "replaced",
    "undated": "open",
    "lapsed": "open",
}


def format_duration(days: int) -> str:
    if days < 14:
        return format_count(days, "day")
    if days < 183:
        return format_count(days // 7, "week")
    return (
        format_count(int(days / 30.4), "month") if days < 731 else format_count(days // 365, "year")
    )


def format_dose(dose: Dose) -> str:
    amount = "(dose unknown)" if dose.daily_mg is None else f"{dose.daily_mg:g} mg"
    text = f"{dose.ingredient} {'up to ' if dose.is_maximum else ''}{amount}"
    return f"{text} with {dose.combined_with}" if dose.combined_with else text


def format_latest_dose(trial: Trial) -> str:
    return format_dose(Dose.from_latest(trial))


def render_trial_period(period: TrialPeriod, content: Content) -> str:
    text = render_text(
        content,
        "trdcriteria",
        _KEYS_BY_ENDING[period.ending],
        drugs=" with ".join(map(format_dose, period.doses)),
        length=format_duration(period.duration_days),
        start=format_date(period.start),
    )
    return capitalize_first(text)


def capitalize_first(text: str) -> str:
    """Uppercases the first letter and, unlike `str.capitalize`, leaves the others."""
    return text[:1].upper() + text[1:]
