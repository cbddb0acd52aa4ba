"""A path with a repeated slash and a wrong HTTP method is rejected as a client error."""

import pytest

from tests.support.hooks import create_test_client


@pytest.mark.parametrize("cors_origins", [(), ("https://ehr.example",)], ids=["no-cors", "cors"])
@pytest.mark.parametrize(
    ("method", "path", "expected_status"),
    [
        ("GET", "/cds-services//depression-patient-view", 401),
        ("GET", "/api//v1/assess", 401),
        ("POST", "/models//trd-perlis-2013", 405),
    ],
)
def test_a_wrong_method_on_a_path_with_a_repeated_slash_is_a_client_error(
    cors_origins, method, path, expected_status
):
    client = create_test_client(no_auth=False, cors_origins=cors_origins)

    response = client.open(path, method=method)

    assert response.status_code == expected_status
    assert response.json["resourceType"] == "OperationOutcome"
