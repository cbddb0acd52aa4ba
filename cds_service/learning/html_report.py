"""Renders a report as one self-contained HTML page, and its statistics as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cds_service import plots


@dataclass(frozen=True)
class ReportSection:
    title: str
    paragraphs: Sequence[str] = ()
    """Paragraphs of plain text."""
    table: Sequence[Sequence[object]] = ()
    """The first row holds the headings."""
    plots: Sequence[tuple[str, Figure]] = ()
    """(caption, figure) pairs. The caption is also the image's `alt` text."""


@dataclass(frozen=True)
class HtmlReport:
    title: str
    verdict: str
    sections: Sequence[ReportSection]
    warnings: Sequence[str] = ()
    simulated: bool = False


def create_plot(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.8, 3.8), layout="constrained")
    return figure, figure.add_subplot(xlabel=x_label, ylabel=y_label)


def render_report(
    directory: Path, name: str, report: HtmlReport, statistics: object
) -> dict[Path, bytes]:
    """Returns the content of `name.html` and `name.json`, by path.

    `statistics` may hold dataclasses and NumPy arrays.
    """
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("report.html").render(
        report=report, to_data_url=plots.to_data_url
    )
    encoded_statistics = msgspec.json.encode(statistics, enc_hook=_encode_numpy_value)
    return {
        directory / f"{name}.json": msgspec.json.format(encoded_statistics) + b"\n",
        directory / f"{name}.html": page.encode(),
    }


def _encode_numpy_value(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise NotImplementedError(type(value))
