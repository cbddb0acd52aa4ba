"""Checks written resources with two third-party validators."""

import json
import subprocess

import pytest
from fhir.resources.R4B import get_fhir_model_class

from tests.support.processes import ROOT, find_program

_VALIDATOR_PACKAGE = ROOT / ".tools/node/node_modules/fhir"
_VALIDATOR_SCRIPT = """
const fhir = new (require(process.argv[1]).Fhir)();
const resources = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(resources.flatMap(
  (resource) => fhir.validate(resource, {errorOnUnexpected: true}).messages)));
"""


def find_empty_values(value, path="$"):
    """Yields the path of each null or empty value, which FHIR and CDS Hooks both forbid."""
    if value is None or value in ("", [], {}):
        yield path
    elif isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from find_empty_values(child, f"{path}.{key}")


def assert_valid_fhir(*resources):
    """Starts Node once for each call, so pass many resources together."""
    assert resources, "`resources` is empty"
    for resource in resources:
        assert not list(find_empty_values(resource))
        get_fhir_model_class(resource["resourceType"]).model_validate(resource)
    if not _VALIDATOR_PACKAGE.is_dir():
        pytest.skip("the npm package `fhir` is not installed; .ci/run installs it")
    result = subprocess.run(
        [find_program("node"), "-e", _VALIDATOR_SCRIPT, _VALIDATOR_PACKAGE],
        input=json.dumps(resources),
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    errors = [
        message
        for message in json.loads(result.stdout)
        if message["severity"] in ("error", "fatal")
    ]
    assert not errors, errors
