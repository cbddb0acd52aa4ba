"""An overlay that cannot be read must stop the command, not look like an empty overlay."""

import os
import shutil

import pytest

from tests.support.processes import COMMAND, ROOT, find_program, run_process


@pytest.fixture
def overlay_directory(tmp_path):
    return shutil.copytree(ROOT / "tests/upgrade/stored/356fbd3/site", tmp_path / "site")


def run_models_list(overlay_directory, path, mode):
    """Runs `models list` while `path` has `mode`, without root's DAC override capabilities."""
    capabilities = "-dac_override,-dac_read_search"
    command_prefix = []
    if os.geteuid() == 0:
        command_prefix = [
            find_program("setpriv"),
            "--bounding-set",
            capabilities,
            "--inh-caps",
            capabilities,
        ]
    (overlay_directory / path).chmod(mode)
    try:
        return run_process(*command_prefix, *COMMAND, "models", "list", CDS_SITE=overlay_directory)
    finally:
        (overlay_directory / path).chmod(0o700)


@pytest.mark.parametrize(
    ("path", "mode"),
    [
        (".", 0o000),
        (".", 0o600),
        ("mappings", 0o000),
        ("mappings", 0o600),
        ("mappings/local.yaml", 0o000),
        ("released", 0o000),
        ("released", 0o600),
    ],
)
def test_the_error_for_an_unreadable_overlay_names_the_path(overlay_directory, path, mode):
    process = run_models_list(overlay_directory, path, mode)

    assert process.returncode == 2
    assert f"Cannot read {overlay_directory / path}" in process.stderr
    assert "Permission denied" in process.stderr


@pytest.mark.parametrize("path", ["lost+found", "released/.withdrawn"])
def test_an_unreadable_directory_that_is_not_loaded_is_ignored(overlay_directory, path):
    (overlay_directory / path).mkdir()

    assert "released 2027-01-06" in run_models_list(overlay_directory, path, 0o000).stdout
