"""The directory in which prometheus_client aggregates the web processes' metrics."""

import os
from collections.abc import Generator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

DIRECTORY_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


@contextmanager
def create_metrics_directory() -> Generator[None]:
    """Sets PROMETHEUS_MULTIPROC_DIR, which each web process must inherit before its imports."""
    with TemporaryDirectory(
        prefix="depression-cds-metrics-", ignore_cleanup_errors=True
    ) as directory:
        os.environ[DIRECTORY_VARIABLE] = directory
        try:
            yield
        finally:
            del os.environ[DIRECTORY_VARIABLE]
