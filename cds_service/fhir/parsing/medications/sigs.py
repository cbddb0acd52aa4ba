"""Parses sigs (free-text dosage instructions), such as "Take 1 tablet by mouth twice daily".

A dose that varies, such as a range or a choice, is left unknown.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

_MAX_SIG_LENGTH = 400
# A sig that states an indication other than depression.
OTHER_INDICATION = re.compile(
    r"\bfor (?:\w+ )?(?:sleep|insomnia|pain|migraine|headache|neuropathy)", re.IGNORECASE
)
_AS_NEEDED = re.compile(r"\b(?:prn|(?:as|if|when) (?:needed|required))\b")
# A sig with one of these has no constant daily dose.
_VARIABLE_DOSE = re.compile(
    r"\b(?:increas|decreas|reduc|taper|titrat|alternat)"
    r"|\b(?:then|or|up to|max|maximum|except|weekly|monthly|(?:a|per|every) (?:week|month))\b"
    r"|\b(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:days?)?\b"  # A weekday.
    r"|\d ?(?:-|to) ?\d|\d,\d"  # A range, or an ambiguous comma between digits.
    r"|\bevery (?:\d+ (?:day|night|week|month)|third|3rd)|\b(?:menses|luteal)"  # Intermittent use.
)
# Captures a decimal number that does not continue another number or a fraction.
_NUMBER = r"(?<![\d./])(\d*\.?\d+) ?"
_DIGIT_BY_WORD = {"one": "1", "two": "2", "three": "3", "four": "4"}
_ASCII_BY_FRACTION = {"½": " 1/2", "¼": " 1/4", "¾": " 3/4"}
# A clause that does not set the scheduled dose, such as "; do not exceed 3 tablets".
_SECONDARY_INSTRUCTION = (
    r"[.;,] (?:may (?:repeat|(?:take|use) (?:an |\d )?(?:extra|additional))"
    r"|(?:do )?not (?:to )?exceed|stop|discontinue|replaces).*?(?=\. |$)"
)
_DOSE_FORM = r"(?:tab|cap|pill|patch)\w*"
# A dispense quantity has a label ("qty 30 tabs"), or exceeds the 10 units that a dose can have.
_DISPENSE_QUANTITY = (
    rf"(?:#|\b(?:disp\w*|qty|quantity|supply))[ :#=-]*\d+(?:\.\d+)? ?(?:{_DOSE_FORM}|ml\b)"
    rf"|(?<![\d./])(?:1[1-9]|[2-9]\d|[1-9]\d\d+)(?:\.0+)? ?{_DOSE_FORM}"
)
# The (pattern, replacement) pairs that `_normalize_sig` applies, in order.
_SUBSTITUTIONS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    # Removes secondary instructions, and one-word parentheses such as "(s)".
    (rf"{_SECONDARY_INSTRUCTION}| with or without food| ?\(\w+\)", ""),
    # Removes a period after a letter: "b.i.d." -> "bid".
    (r"(?<=\b[a-z])\.|(?<=[a-z])\.(?!\d)", ""),
    # "½" and "half a" -> "1/2"; "two" -> "2".
    (r" ?([½¼¾])", lambda match: _ASCII_BY_FRACTION[match[1]]),
    (r"(?<!two )(?<![2-9] )\b(?:one.|1 |a )?half(?: (?:of )?a)?\b", "1/2"),
    (rf"\b(?:{'|'.join(_DIGIT_BY_WORD)})\b", lambda match: _DIGIT_BY_WORD[match[0]]),
    (_DISPENSE_QUANTITY, ""),
    # "1 and 1/2" -> "1.5".
    (
        r"(?<![\d./])(?:(\d)(?: and | ?[&+-] ?| ))?([13])/([24])\b",
        lambda match: f"{int(match[1] or 0) + int(match[2]) / int(match[3]):g}",
    ),
    # "2 x 50 mg tablets" -> "100 mg".
    (
        r"(?<![\d./])(\d(?:\.\d+)?)(?: ?x ?| of (?:a |the )?| )(\d+(?:\.\d+)?) ?mg (?:tab|cap)\w*",
        lambda match: f"{float(match[1]) * float(match[2]):g} mg",
    ),
    # "Every morning and at bedtime" -> "bid".
    (r"\b(?:every |in the )?morning and (?:in the |at |every )?(?:evening|night|bedtime)", "bid"),
    # "Take 1 po" and "tk 1 t po" -> "1 tab po": pharmacies omit or abbreviate "tablet".
    (
        r"^ ?(?:take |tk )?([0-4](?:\.\d+)?) (?:[tc]s? )?"
        r"(?=(?:po|by mouth|to be taken|daily|once|twice|every|each|at|[bt]id|q[a-z]+)\b)",
        r"\1 tab ",
    ),
)
_TABLET_COUNT, _MG_AMOUNT, _ML_AMOUNT = (
    re.compile(_NUMBER + unit) for unit in ("(?:tab|cap|pill|patch)", r"mg\b", r"ml\b")
)
_PER_DAY = r" ?(?:a |per |each |every )?(?:day|daily)"
# Pairs of a pattern and its number of doses per day.
_FREQUENCIES = (
    (re.compile(r"every (?:other|second|2nd) (?:day|night|morning|evening)|\bqod\b"), 0.5),
    (re.compile(rf"\bbi?d\b|twice{_PER_DAY}"), 2),
    (re.compile(r"\b(?:tid|tds)\b"), 3),
    (re.compile(r"\b(?:qid|qds)\b"), 4),
)
_TIMES_PER_DAY = re.compile(rf"(\d) ?(?:times?|x){_PER_DAY}")
# "every 8 hours" or "q8h".
_INTERVAL_HOURS = re.compile(r"(?:every |\bq ?)([1-9]\d?) ?h")
_DAILY = re.compile(r"\b(?:daily|(?:a|per|each|every) day|[oq]d|qday)\b")
_TIMES_OF_DAY = tuple(
    re.compile(rf"\b(?:{alternatives})\b")
    for alternatives in (
        "morning|breakfast|q?am|mane",
        "noon|midday|afternoon|lunch",
        "evening|dinner|supper|night|nightly|bedtime|q?pm|q?hs|nocte",
    )
)
# Indicates a frequency that no pattern above parses, so once daily cannot be assumed.
_UNPARSED_FREQUENCY = re.compile(r"every (?:\d|other)|\b(?:times|twice|thrice|meals)\b")
# The amount is per day, not per dose: "100 mg/day", or "100 mg daily in divided doses".
_MG_PER_DAY = re.compile(r"mg(?: ?/ ?| per | a )day|mg (?:po |by mouth )?daily.*divided")
# "total daily dose of 225 mg" or "to equal 225 mg".
_TOTAL_DOSE = re.compile(
    rf"\b(?:total(?: daily)?(?: dose)?(?: of| is| ?[=:])?|to (?:equal|make)) ?{_NUMBER}mg"
)
# "with the 150 mg capsule".
_ADDITIONAL_STRENGTH = re.compile(
    rf"\b(?:with|plus|in addition to) (?:the |an? |your )?{_NUMBER}mg"
    # Only these may follow the amount, because any other word may name a different drug.
    r"(?: (?:tab|cap|pill|dose)\w*\b(?! of)|(?= (?:for|to|total)\b| ?[,;(]|$))"
)
_COADMINISTRATION = re.compile(
    r"\b(?:plus|addition|with(?! (?:a )?(?:food|meal|water|breakfast)))\b"
)
# "for 7 days" or "x2 wks". Captures the number and the unit.
_DURATION = re.compile(r"(?:\bfor |\bx ?)(?:the first )?(\d+|a) ?(d|days?|wks?|weeks?)\b")
_STEP_SEPARATOR = re.compile(r"\b(?:and )?then,? (?:(?:increase|decrease|reduce) to )?")
_TABLET_WITH_MG = re.compile(
    r"\b(?:tab|cap)\w* \([\d.]+ ?mg(?: total)?\)|mg ?= ?[\d.]+ ?(?:tab|cap)"
)
# "1-2", "1 to 2" or "1 or 2". Captures both bounds, and the "h" of an interval in hours.
_RANGE = re.compile(rf"{_NUMBER}(?:-|to|or) ?(\d*\.?\d+)(?=( ?h)?)")


class SigDose(NamedTuple):
    """The amount per dose, and the doses per day, that one clause of a sig states."""

    tablet_count: float | None
    mg: float | None
    ml: float | None
    daily_frequency: float | None


class SigStep(NamedTuple):
    """One step of a titration or taper."""

    text: str
    duration_days: int | None
    """None for an open-ended last step."""


class MultiStrengthSig(NamedTuple):
    """A sig for one of several strengths that are taken together, as 75 mg with 150 mg."""

    text: str
    """The sig without its phrases about the additional strength and the total."""
    additional_mg: float | None
    total_mg: float | None


@lru_cache(maxsize=4096)
def _normalize_sig(text: str) -> str:
    text = " ".join(text.lower().split())[:_MAX_SIG_LENGTH]
    for pattern, replacement in _SUBSTITUTIONS:
        text = re.sub(pattern, replacement, text)
    return text


def has_as_needed_phrase(text: str) -> bool:
    return bool(_AS_NEEDED.search(_normalize_sig(text)))


@lru_cache(maxsize=4096)
def maximize_ranges(text: str) -> str:
    """Replaces each range with its highest amount or frequency, or its shortest interval."""
    return _RANGE.sub(_select_range_bound, _normalize_sig(text)).replace("up to ", "")


def _select_range_bound(match: re.Match[str]) -> str:
    lower_bound, upper_bound, hour_unit = match.groups("")
    return lower_bound if hour_unit else upper_bound


def has_tablet_restated_in_mg(text: str) -> bool:
    """Returns whether `text` equates a tablet with an amount: "1 tablet (40 mg)", "40 mg = 1 tab".

    Any other amount in mg may belong to another drug.
    """
    return bool(_TABLET_WITH_MG.search(_normalize_sig(text)))


@lru_cache(maxsize=4096)
def parse_sig_steps(text: str) -> tuple[SigStep, ...]:
    """Returns the steps of a sig such as "1 daily for 7 days, then 2 daily", or an empty tuple."""
    *earlier_clauses, last_clause = _STEP_SEPARATOR.split(_normalize_sig(text))
    steps = []
    for clause in earlier_clauses:
        durations = _DURATION.findall(clause)
        if len(durations) != 1:
            return ()
        number, unit = durations[0]
        duration_days = (1 if number == "a" else int(number)) * (7 if unit[0] == "w" else 1)
        steps.append(SigStep(_DURATION.sub("", clause), duration_days))
    # The last step's duration is often that of the supply, so only an explicit stop ends the drug.
    if not steps or re.match(r"stop|discontinue", last_clause):
        return tuple(steps)
    return (*steps, SigStep(_DURATION.sub("", last_clause), duration_days=None))


@lru_cache(maxsize=4096)
def parse_multi_strength_sig(text: str) -> MultiStrengthSig | None:
    """Returns None unless `text` says to take this product together with another strength."""
    text = _normalize_sig(text)
    additional_match, total_match = _ADDITIONAL_STRENGTH.search(text), _TOTAL_DOSE.search(text)
    if not additional_match and not (total_match and _COADMINISTRATION.search(text)):
        return None
    return MultiStrengthSig(
        text=_TOTAL_DOSE.sub("", _ADDITIONAL_STRENGTH.sub("", text)),
        additional_mg=float(additional_match[1]) if additional_match else None,
        total_mg=float(total_match[1]) if total_match else None,
    )


@lru_cache(maxsize=4096)
def parse_sig(text: str) -> tuple[SigDose, ...]:
    """Returns one dose per clause, or an empty tuple if the dose varies or is ambiguous."""
    text = _normalize_sig(text)
    if _VARIABLE_DOSE.search(text):
        return ()
    clauses = re.split(r"(?:[,;+]|\band) (?=(?:take )?\d)", text)
    if any(_count_times_of_day(clause) != 1 for clause in clauses):
        # Unless each clause has its own time of day, a comma may precede a restatement of the dose.
        clauses = re.split(r"\band (?=(?:take )?\d)", text)
    doses = []
    for clause in clauses:
        amounts = [set(unit.findall(clause)) for unit in (_TABLET_COUNT, _MG_AMOUNT, _ML_AMOUNT)]
        if any(len(values) > 1 for values in amounts):
            return ()
        tablet_count, mg, ml = (float(values.pop()) if values else None for values in amounts)
        frequency = _parse_daily_frequency(clause)
        if mg and _MG_PER_DAY.search(clause):
            if frequency:
                doses.append(SigDose(tablet_count, mg / frequency, ml, frequency))
            else:
                doses.append(SigDose(tablet_count=None, mg=mg, ml=None, daily_frequency=1))
        else:
            doses.append(SigDose(tablet_count, mg, ml, None if "divided" in clause else frequency))
    return tuple(doses)


def _count_times_of_day(text: str) -> int:
    return sum(bool(pattern.search(text)) for pattern in _TIMES_OF_DAY)


def _parse_daily_frequency(text: str) -> float | None:
    """Returns the doses per day, or None if `text` states none or conflicting ones."""
    frequencies = {frequency for pattern, frequency in _FREQUENCIES if pattern.search(text)}
    frequencies |= {float(frequency) for frequency in _TIMES_PER_DAY.findall(text)}
    frequencies |= {24 / int(hours) for hours in _INTERVAL_HOURS.findall(text)}
    if frequencies:
        return frequencies.pop() if len(frequencies) == 1 else None
    time_of_day_count = _count_times_of_day(text)
    is_once_daily = time_of_day_count == 1 or (not time_of_day_count and _DAILY.search(text))
    return 1 if is_once_daily and not _UNPARSED_FREQUENCY.search(text) else None
