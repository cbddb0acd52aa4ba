"""The calculator, the API and `score` refuse the same values."""

import polars as pl
import pytest

from cds_service.domain.errors import InputError
from cds_service.prediction.possible_values import find_patient_stated_totals
from cds_service.tables.scoring import score_table
from tests.support.charts import PERLIS_MODEL_ID, WANG_MODEL_ID
from tests.support.hooks import create_test_client
from tests.support.processes import run_command

# QIDS-SR items 2 and 3 share the sleep domain, which counts once: 3 + 2 = 5.
QIDS_ITEMS = {"qids_middle_insomnia": 3, "qids_late_insomnia": 2, "qids_energy": 2}


@pytest.fixture(scope="module")
def client(content):
    return create_test_client(content)


@pytest.mark.parametrize(
    ("model_id", "values", "refused_input"),
    [
        (PERLIS_MODEL_ID, {"qids_energy": 1.5}, "qids_energy"),
        (PERLIS_MODEL_ID, {"qids_energy": 1}, None),
        (PERLIS_MODEL_ID, {"qids_total": 12.5}, "qids_total"),
        (PERLIS_MODEL_ID, {"qids_total": 12.0}, None),
        (PERLIS_MODEL_ID, {"episodes": 1.5}, "episodes"),
        (PERLIS_MODEL_ID, {"family_impact": 2.5}, "family_impact"),
        (PERLIS_MODEL_ID, {"education_years": 12.5}, None),
        (WANG_MODEL_ID, {"age": 45.5, "sf12_pcs": 43.24}, None),
        (PERLIS_MODEL_ID, {"qids_total": 2, "qids_energy": 3}, "qids_total"),
        (PERLIS_MODEL_ID, {"qids_total": 3, "qids_energy": 3}, None),
        (PERLIS_MODEL_ID, {"qids_total": 4, **QIDS_ITEMS}, "qids_total"),
        (PERLIS_MODEL_ID, {"qids_total": 5, **QIDS_ITEMS}, None),
        (PERLIS_MODEL_ID, {"qids_total": 0}, None),
        (PERLIS_MODEL_ID, QIDS_ITEMS, None),
    ],
)
def test_the_calculator_api_and_table_scorer_reject_the_same_values(
    client, content, tmp_path, model_id, values, refused_input
):
    pl.DataFrame([values]).write_csv(table_path := tmp_path / "table.csv")

    page = client.post(f"/calculator/{model_id}", data=values).text
    response = client.post(f"/api/v1/models/{model_id}/score", json={"inputs": values})

    assert ("1 answer to correct" in page) == bool(refused_input)
    if refused_input:
        assert response.status_code == 400
        assert f"`{refused_input}`" in response.text
        with pytest.raises(InputError, match=f"row 2, column {refused_input}: "):
            score_table(model_id, table_path, content)
    else:
        lower_bound = score_table(model_id, table_path, content).table["low"][0]
        assert lower_bound == pytest.approx(response.json["low"])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"qids_total": 10, **QIDS_ITEMS}, (5, 26)),
        ({"qids_total": 10, "qids_energy": float("nan")}, (0, 27)),
        ({"phq-9.total": 10, "phq-9.1": 1, "phq-9.9": 2}, (3, 24)),
        # Item 1 is reversed, so 0 scores 1.
        ({"bhs.total": 10, "bhs.1": 0}, (1, 20)),
        # Item 16's 3 means "not assessed", and its highest score is 2.
        ({"ham-d-17.total": 10, "ham-d-17.16": 3}, (0, 50)),
    ],
)
def test_items_bound_their_total(content, values, expected):
    [total] = find_patient_stated_totals(values, content)

    assert (total.low.item(), total.high.item()) == expected


def test_score_warns_of_a_total_above_what_its_items_allow(tmp_path):
    (table_path := tmp_path / "table.csv").write_text("qids_total,qids_energy\n24,0\n25,0\n27,\n")

    process = run_command("score", PERLIS_MODEL_ID, table_path)

    assert (process.returncode, len(process.stdout.splitlines())) == (0, 4)
    assert "Rows: 1, first at row 3." in process.stderr
