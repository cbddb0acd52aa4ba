"""Prints and exports the card log's records."""

from collections.abc import Sequence
from datetime import date, datetime, time, tzinfo
from pathlib import Path

import polars as pl
import typer
import yaml
from msgspec import json
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cds_service.atomic_files import open_output_file
from cds_service.content.catalog import Content
from cds_service.domain.errors import InputError
from cds_service.store.reports import ReportPeriod, ReportRow, UsageReport
from cds_service.tables.writing import check_csv_name, write_csv

_COUNT_COLUMNS = ("raised", "patients", "shown", "silenced", "silent", "accepted", "overridden")
_USAGE_COLUMNS = (
    "finding",
    "indicator",
    *_COUNT_COLUMNS,
    "calls",
    "raised_per_100_calls",
    "accepted_percent",
    "overridden_percent",
    "reasons",
)
_CARD_COLUMNS = (
    "uuid",
    "at",
    "issuer",
    "service",
    "clinician",
    "patient",
    "finding",
    "indicator",
    "state",
    "summary",
    "outcome",
    "reason",
    "comment",
)


def build_period(since: date | None, until: date | None, zone: tzinfo | None) -> ReportPeriod:
    if since and until and since > until:
        raise InputError("--since is after --until.")
    return ReportPeriod(
        _to_timestamp(since, time.min, zone) if since else ReportPeriod().start,
        _to_timestamp(until, time.max, zone) if until else ReportPeriod().end,
    )


def parse_finding_code(text: str, content: Content) -> str:
    """Rejects an unknown code, whose empty result would look like a card that was never raised."""
    codes = {*service.findings for service in content.services.values()}
    if (code := text.strip().lower()) not in codes:
        raise InputError(f"--finding takes one of: {', '.join(sorted(codes))}.")
    return code


def _to_timestamp(day: date, time_of_day: time, zone: tzinfo | None) -> float:
    # `timestamp` overflows for dates near `date.min` and `date.max`.
    clamped_day = min(max(day, date(1971, 1, 1)), date(2999, 1, 1))
    return datetime.combine(clamped_day, time_of_day, zone).timestamp()


def _format_timestamp(timestamp: float, zone: tzinfo | None) -> str:
    return datetime.fromtimestamp(timestamp).astimezone(zone).isoformat(" ", "seconds")


def _calculate_percentage(numerator: int, denominator: int) -> float | None:
    """Rounds to three significant figures, so that a rare card's rate is not shown as 0."""
    return float(f"{100 * numerator / denominator:.3g}") if denominator else None


def show_usage(usage: UsageReport, output_path: Path | None) -> None:
    rows: list[ReportRow] = [
        row
        | {
            "calls": usage.call_count,
            "raised_per_100_calls": _calculate_percentage(row["raised"], usage.call_count),
            "accepted_percent": _calculate_percentage(row["accepted"], row["shown"]),
            "overridden_percent": _calculate_percentage(row["overridden"], row["shown"]),
            "reasons": "; ".join(
                f"{reason} ({count})" for reason, count in row["reasons"].most_common()
            ),
        }
        for row in usage.findings
    ]
    if output_path:
        _export_csv(rows, _USAGE_COLUMNS, output_path)
        return
    typer.echo(
        f"Calls answered: {usage.call_count}. Cards raised: {sum(row['raised'] for row in rows)}."
    )
    if rows:
        _print_usage(rows)
    if usage.unmatched_feedback_count:
        typer.echo(
            f"Feedback about cards that are not in the log: {usage.unmatched_feedback_count}."
        )


def _print_usage(rows: Sequence[ReportRow]) -> None:
    table = Table("Card", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in (
        "Raised",
        "Per 100\ncalls",
        "Shown",
        "Silenced",
        "Silent\nmode",
        "Accepted",
        "Overridden",
    ):
        table.add_column(heading, justify="right")
    for row in rows:
        counts = (
            row[key] for key in ("raised", "raised_per_100_calls", "shown", "silenced", "silent")
        )
        outcomes = (
            f"{row[key]} ({row[key] / row['shown']:.0%})" if row["shown"] else "-"
            for key in ("accepted", "overridden")
        )
        table.add_row(Text(f"{row['finding']}, {row['indicator']}"), *map(str, counts), *outcomes)
    Console(width=120).print(table)
    for row in rows:
        if row["reasons"]:
            _echo_sanitized(
                f"Override reasons for {row['finding']}, {row['indicator']}: {row['reasons']}"
            )


def show_cards(rows: Sequence[ReportRow], output_path: Path | None, zone: tzinfo | None) -> None:
    rows = [row | {"at": _format_timestamp(row["at"], zone)} for row in rows]
    if output_path:
        _export_csv(rows, _CARD_COLUMNS, output_path)
        return
    for row in rows:
        status = row["outcome"] or row["state"]
        _echo_sanitized(f"{row['at']}  {row['uuid']}  Patient/{row['patient']}  {status}")
        _echo_sanitized(f"  {row['indicator']}: {row['summary']}")
    if not rows:
        typer.echo("No card is logged.")


def show_explanation(explanation: ReportRow, output_format: str, zone: tzinfo | None) -> None:
    for record in (explanation, *explanation["feedback"]):
        record["at"] = _format_timestamp(record["at"], zone)
    if output_format == "json":
        typer.echo(json.format(json.encode(explanation)))
        return
    card = explanation.pop("card")
    typer.echo(f"[{card['indicator']}] {card['summary']}\n\n{card.get('detail', '')}\n")
    labels = {suggestion["uuid"]: suggestion["label"] for suggestion in card.get("suggestions", ())}
    for outcome in explanation["feedback"]:
        outcome["suggestions"] = [labels.get(key, key) for key in outcome["suggestions"]]
    details = _remove_empty_values({"suggested": list(labels.values()), **explanation})
    text = yaml.safe_dump(
        details, sort_keys=False, default_flow_style=None, width=100, allow_unicode=True
    )
    typer.echo(text, nl=False)


def _remove_empty_values(value: object) -> object:
    if isinstance(value, dict):
        return {
            key: _remove_empty_values(item)
            for key, item in value.items()
            if item not in (None, "", [], {})
        }
    return [_remove_empty_values(item) for item in value] if isinstance(value, list) else value


def _echo_sanitized(line: str) -> None:
    """Replaces control characters: ids and reasons from the EHR could hold terminal escapes."""
    typer.echo("".join(character if character.isprintable() else " " for character in line))


def _export_csv(rows: Sequence[ReportRow], columns: Sequence[str], output_path: Path) -> None:
    check_csv_name(output_path)
    frame = pl.DataFrame({name: [row[name] for row in rows] for name in columns})
    with open_output_file(output_path) as file:
        write_csv(frame, file)
    typer.echo(f"Wrote {output_path}. Rows: {len(rows)}.")
