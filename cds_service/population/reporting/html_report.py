"""Writes `report.html`: a self-contained page that makes no network request."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from msgspec import json

from cds_service.advice.rendering.reassurance import NOT_JUDGED, mask_verdict
from cds_service.atomic_files import open_private_file
from cds_service.content.catalog import Content
from cds_service.domain.course import Phase
from cds_service.population.assessment.rows import URGENCIES
from cds_service.population.assessment.worklist_reasons import WORKLIST_REASONS, WorklistReason
from cds_service.population.reporting.summary import Summary

UnreadableRow = tuple[str, int, int, str, str]
"""The file name, line number, byte offset, patient id and reason."""

_MAX_ROW_COUNT = 200_000
_BATCH_SIZE = 5_000
_TEMPLATE_DIRECTORY = Path(__file__).parent / "templates"
# `worklist.js` reads each row's values in this order.
_WORKLIST_COLUMNS = (
    "urgency",
    "record_number",
    "patient",
    "reasons",
    "summaries",
    "phase",
    "instrument",
    "score",
    "score_date",
    "failed_trials",
    "next_steps",
)
_REASON_LABELS: dict[WorklistReason, str] = {
    "unsafe": "Safety",
    "not-improving": "Not improving",
    "high-risk": "Model risk",
    "untreated": "No treatment",
    "overdue": "Score overdue",
    "undiagnosed": "Positive screen",
    "review": "To review",
    "incomplete": "Missing data",
}


def write_report(
    path: Path,
    summary: Summary,
    patients: pl.DataFrame,
    unreadable_rows: Sequence[UnreadableRow],
    content: Content,
) -> None:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATE_DIRECTORY), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["format_count"] = "{:,}".format
    script = (_TEMPLATE_DIRECTORY / "worklist.js").read_text()
    worklist = _build_worklist(patients)
    # Dictionary-encode `next_steps`, which has few distinct values.
    step_texts = worklist["next_steps"].unique(maintain_order=True).to_list()
    worklist = worklist.with_columns(pl.col("next_steps").cast(pl.Enum(step_texts)).to_physical())
    lookup_tables = {
        "nextSteps": step_texts,
        "reasonLabels": _REASON_LABELS,
        "instrumentNames": {
            key: instrument.name for key, instrument in content.instruments.items()
        },
    }
    stream = environment.get_template("report.html").stream(
        summary=summary,
        content=content,
        reason_labels=_REASON_LABELS,
        phases=[*summary.phase_counts, NOT_JUDGED],
        unreadable_rows=unreadable_rows,
        max_row_count=_MAX_ROW_COUNT,
        stylesheet=(_TEMPLATE_DIRECTORY / "report.css").read_text(),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        lookup_tables_json=_encode_script_json(lookup_tables),
        row_batches_json=(
            _encode_script_json(batch.rows()) for batch in worklist.iter_slices(_BATCH_SIZE)
        ),
    )
    with open_private_file(path) as file:
        stream.dump(file, "utf-8")


def _encode_script_json(value: object) -> str:
    """Escapes every `<`, so that text from a chart cannot close the `<script>` element."""
    return json.encode(value).replace(b"<", rb"\u003c").decode()


def _build_worklist(patients: pl.DataFrame) -> pl.DataFrame:
    """Sorts by urgency, then by the first worklist reason, then by descending score."""
    first_reason = pl.col("reasons").str.split(";").list.first()
    sort_keys = [
        pl.col("urgency").cast(pl.Enum(URGENCIES)),
        first_reason.cast(pl.Enum([*WORKLIST_REASONS, ""])),
        -pl.col("score"),
        pl.col("patient"),
    ]
    masked_phases = {phase: mask_verdict(phase, is_withheld=True) for phase in get_args(Phase)}
    displayed_phase = (
        pl.when("withholds_reassurance")
        .then(pl.col("phase").replace(masked_phases))
        .otherwise("phase")
    )
    worklist = patients.with_columns(phase=displayed_phase).select(_WORKLIST_COLUMNS)
    return worklist.sort(sort_keys, nulls_last=True).head(_MAX_ROW_COUNT)
