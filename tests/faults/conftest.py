"""The deployment that the fault-injection tests share."""

import pytest

from tests.support.deployment import Deployment
from tests.support.processes import wait_until


@pytest.fixture(scope="package")
def deployment(tmp_path_factory):
    # Longer than the defaults, so that a loaded test host does not cause timeouts.
    timeouts = {"CDS_WORKER_WAIT_SECONDS": "0.5", "CDS_FHIR_DEADLINE_SECONDS": "2"}
    with Deployment(
        tmp_path_factory.mktemp("faults"), web_process_count=2, **timeouts
    ).start() as instance:
        wait_until(lambda: len(instance.find_web_processes()) == 2, "both web processes")
        yield instance
