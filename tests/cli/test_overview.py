"""The command line's help, version and optional imports."""

import sys
from importlib.metadata import version

import pytest

from tests.support.processes import ROOT, run_command, run_process

LEARN_COMMANDS = [["train", "logistic-risk"], ["validate", "trd-perlis-2013"]]


def run_without_modules(modules, *arguments):
    """Runs the command line in a process where importing any of `modules` fails."""
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({modules!r}));"
        "from cds_service.cli.main import main; main()"
    )
    return run_process(sys.executable, "-c", script, *arguments, cwd=ROOT)


@pytest.mark.parametrize("arguments", [[], ["--help"], ["-h"]])
def test_help_gives_each_command_a_complete_summary(arguments):
    result = run_command(*arguments, COLUMNS="80")

    lines = result.stdout.partition("Commands:\n")[2].splitlines()
    assert result.returncode == 0
    assert {"demo", "assess", "serve"} <= {line.split()[0] for line in lines}
    assert [line for line in lines if line.endswith("...") or len(line.split()) < 2] == []


def test_the_version_is_the_installed_one():
    assert run_command("--version").stdout.split() == ["depression-cds", version("depression-cds")]


def test_help_imports_no_large_library():
    """`main` sets OPENBLAS_NUM_THREADS, which has no effect once numpy is imported."""
    result = run_without_modules(["numpy", "polars", "flask", "celery", "sqlalchemy"], "--help")

    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("command", LEARN_COMMANDS, ids=lambda command: command[0])
def test_a_missing_learn_extra_is_reported_with_its_install_command(command, tmp_path):
    options = ["table.csv", "--outcome", "y", "--id", "id", "--out", tmp_path]

    result = run_without_modules(["statsmodels", "sklearn"], *command, *options)

    assert result.returncode == 2
    assert "missing: sklearn, statsmodels" in result.stderr
    assert "pip install -c constraints.txt '.[learn]'" in result.stderr
