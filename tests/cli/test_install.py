"""The installed package works without the source checkout."""

import json
import site
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import requests

from tests.support.charts import TODAY, build_perlis_chart
from tests.support.processes import (
    ROOT,
    build_process_environment,
    find_program,
    reserve_port,
    start_process,
)


def run_checked(*arguments, cwd):
    result = subprocess.run(
        arguments,
        cwd=cwd,
        env=build_process_environment(PYTHONPATH=""),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_assess_and_demo_run_from_an_install(origin, tmp_path):
    pip = [sys.executable, "-m", "pip"]
    offline_options = ["--no-deps", "--no-build-isolation", "--no-index"]
    if origin == "wheel":
        run_checked(*pip, "wheel", *offline_options, "-w", tmp_path, ROOT, cwd=tmp_path)
        (source,) = tmp_path.glob("*.whl")
    else:
        find_program("git")
        source = f"git+{ROOT.as_uri()}"
    run_checked(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    python = tmp_path / "env/bin/python"
    script = "import site; print(site.getsitepackages()[0])"
    site_packages = run_checked(python, "-c", script, cwd=tmp_path).strip()
    run_checked(*pip, "install", *offline_options, "--target", site_packages, source, cwd=tmp_path)
    # Adds this environment's dependencies, but not its .pth file that points at the checkout.
    with open(f"{site_packages}/dependencies.pth", "w") as pth_file:
        pth_file.write(site.getsitepackages()[0])
    command = [python, f"{site_packages}/bin/depression-cds"]
    script = "import cds_service; print(cds_service.__file__)"
    assert site_packages in run_checked(python, "-c", script, cwd=tmp_path)

    (tmp_path / "chart.json").write_text(json.dumps(build_perlis_chart().to_bundle()))
    assert "22 in 100" in run_checked(
        *command, "assess", "chart.json", "--as-of", str(TODAY), cwd=tmp_path
    )
    port = reserve_port()
    with start_process(
        [*command, "demo", "--no-browser", "--port", port],
        tmp_path / "log",
        port,
        tmp_path,
        PYTHONPATH="",
        TMPDIR=str(tmp_path),
    ):
        page = requests.get(f"http://127.0.0.1:{port}/", timeout=60)
        app = requests.get(f"http://127.0.0.1:{port}/patients/priya/launch", timeout=60)
        cookies = app.history[0].cookies
        timeline = requests.get(f"{app.url}all-wide.svg", cookies=cookies, timeout=120)
        script = requests.get(f"http://127.0.0.1:{port}/static/live.js", timeout=60)
    # The app keeps its session in a database, so the migrations were installed too.
    assert "Little interest or pleasure" in app.text
    assert (">Sertraline<" in timeline.text, script.status_code) == (True, 200)
    assert Path(site_packages, "cds_service/measures/cms159_codes.yaml").is_file()
    assert "Marcus Webb" in page.text
    assert "Treatment resistance" in page.text


def test_the_constraints_refuse_a_source_build(tmp_path):
    with tarfile.open(tmp_path / "source_only-1.0.tar.gz", "w:gz"):
        pass
    options = ["--no-index", "--find-links", tmp_path, "-c", ROOT / "constraints.txt", "--dry-run"]
    command = [sys.executable, "-m", "pip", "install", *options, "source-only"]

    result = subprocess.run(command, capture_output=True, text=True)

    assert "No matching distribution found for source-only" in result.stderr
