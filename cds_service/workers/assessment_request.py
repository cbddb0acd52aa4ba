"""The assessment request that a hook call sends to a worker, and the version check for it."""

import hashlib
from datetime import date
from functools import cache
from pathlib import Path

from msgspec import Struct

from cds_service.assessment import assess
from cds_service.content.catalog import Content
from cds_service.domain.chart import Chart, Draft
from cds_service.domain.results import Assessment

_PACKAGE_DIRECTORY = Path(__file__).parents[1]


class AssessmentRequest(Struct, frozen=True):
    chart: Chart
    as_of: date
    drafts: tuple[Draft, ...] = ()

    def run_assessment(self, content: Content) -> Assessment:
        return assess(self.chart, content, self.as_of, self.drafts)


PROBE_REQUEST = AssessmentRequest(Chart(""), date(2020, 1, 1))
"""A request with an empty chart, for health checks."""


@cache
def compute_fingerprint(content: Content) -> str:
    """Returns a version string that identifies both the source code and `content`."""
    source_files = sorted(_PACKAGE_DIRECTORY.rglob("*.py"))
    code_hash = hashlib.sha256(b"".join(file.read_bytes() for file in source_files))
    return f"{code_hash.hexdigest()[:12]}-{content.version}"
