"""A new user's first command, in a new clone. `.ci/run` runs it, since it needs the network."""

import subprocess
from datetime import date

import requests

from tests.support.charts import build_perlis_chart
from tests.support.processes import ROOT, reserve_port, start_process

INSTALL_TIMEOUT_SECONDS = 900


def test_make_demo_gives_a_card_and_a_ready_database(tmp_path):
    clone_directory, log_path, port = tmp_path / "clone", tmp_path / "log", reserve_port()
    subprocess.run(["git", "clone", "--quiet", ROOT, clone_directory], check=True)
    command = ["make", "demo", f"ARGS=--no-browser --port {port}"]
    base_url = f"http://127.0.0.1:{port}"

    with start_process(
        command,
        log_path,
        port,
        clone_directory,
        INSTALL_TIMEOUT_SECONDS,
        PYTHONWARNINGS="",
        TMPDIR=tmp_path,
    ):
        readiness = requests.get(f"{base_url}/readyz?strict", timeout=60)
        hook_response = requests.post(
            f"{base_url}/cds-services/depression-patient-view",
            json=build_perlis_chart(date.today()).build_hook_request(),
            timeout=60,
        )

    assert readiness.json() == {"status": "ready", "checks": {"database": "up"}}
    assert any("22 in 100" in card["summary"] for card in hook_response.json()["cards"])
    assert "Installing collected packages" in log_path.read_text(), "set-up showed no progress"
