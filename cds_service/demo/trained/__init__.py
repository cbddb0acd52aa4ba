"""The demonstration's two trained models, and a simulated patient for each.

`python -m cds_service.learning.demo_models` refits the models in this directory.
"""

from datetime import date
from pathlib import Path

from cds_service.content.catalog import Content
from cds_service.content.loading import load_model
from cds_service.demo.charts import SimulatedChart
from cds_service.demo.patients import CBT, DemoPatient

DEMO_MODELS_DIRECTORY = Path(__file__).parent


def add_demo_models(content: Content) -> Content:
    """Returns `content` with the demo models, except where the site has released its own.

    No other code path lets a model trained on simulated data appear on a card.
    """
    models = {
        file.stem: load_model(file, content)
        for file in sorted(DEMO_MODELS_DIRECTORY.glob("*.yaml"))
        if file.stem in content.models and not content.models[file.stem].release
    }
    changes = {"models": content.models | models, "version": f"{content.version}-demo"}
    return content.model_copy(update=changes)


def build_trained_model_patients(today: date) -> list[DemoPatient]:
    return [_build_treatment_choice_patient(today), _build_prognosis_patient(today)]


def _build_treatment_choice_patient(today: date) -> DemoPatient:
    chart = SimulatedChart(
        today, "noor", name="Noor Haddad", age=29, marital_status="S", race="white"
    )
    chart.add_condition("F32.1", days_ago=2).add_phq9(14, days_ago=2, item9=0)
    chart.add_form("qids-sr", [1, 1, 2, 0, 2, 1, 0, 1, 0, 2, 2, 0, 2, 2, 1, 1], days_ago=2)
    return DemoPatient("Newly diagnosed, and asks whether to start CBT or medication.", chart)


def _build_prognosis_patient(today: date) -> DemoPatient:
    chart = SimulatedChart(
        today, "owen", name="Owen Gallagher", age=44, sex="male", marital_status="M", race="white"
    )
    chart.add_condition("F33.1", days_ago=125)
    for total, days_ago in ((29, 120), (18, 64), (8, 8)):
        chart.add_observation("bdi-ii.total", total, days_ago=days_ago)
    for days_ago in range(120, 7, -14):
        chart.add_procedure(CBT, days_ago=days_ago)
    chart.add_answers({"bhs.total": 11, "slcs-r.total": 32, "episodes": 2}, days_ago=8)
    return DemoPatient("Well after nine sessions of CBT, but with little hope.", chart)
