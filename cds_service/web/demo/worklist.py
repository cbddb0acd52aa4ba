"""Builds the demonstration's worklist by running the `population` command."""

import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path

from msgspec import json
from werkzeug.exceptions import BadGateway

from cds_service.demo.charts import SimulatedChart

_TIMEOUT_SECONDS = 120
_job_lock = threading.Lock()


def build_worklist(charts: Iterable[SimulatedChart]) -> bytes:
    """Returns the HTML report. Uses a subprocess: forking a threaded server is unsafe."""
    with _job_lock, tempfile.TemporaryDirectory(prefix="depression-cds-demo-") as directory:
        export_directory, output_directory = Path(directory, "export"), Path(directory, "out")
        export_directory.mkdir()
        for chart in charts:
            (export_directory / f"{chart.id}.json").write_bytes(json.encode(chart.to_bundle()))
        command = [
            sys.executable,
            "-m",
            "cds_service",
            "population",
            export_directory,
            "--out",
            output_directory,
        ]
        subprocess.run(list(map(str, command)), capture_output=True, timeout=_TIMEOUT_SECONDS)
        if not (report_path := output_directory / "report.html").is_file():
            raise BadGateway("The population job wrote no worklist.")
        return report_path.read_bytes()
