"""Counts findings, outcomes and predictions. The counts of separate partitions can be summed."""

from collections import Counter
from functools import cache

from cds_service.clinical.course.trials import has_responded, select_latest_score
from cds_service.content.catalog import Content
from cds_service.domain.course import Course
from cds_service.domain.results import Assessment, Prediction

RISK_BIN_COUNT = 10


class PopulationCounters(dict[str, Counter[str]]):
    """Counters by name, each created on first use."""

    def __missing__(self, name: str) -> Counter[str]:
        return self.setdefault(name, Counter())

    def add_assessment(self, assessment: Assessment, content: Content) -> None:
        self["findings"].update({finding.code for finding in assessment.findings})
        self["outcomes"].update(_list_outcomes(assessment.course, content))
        for model_id, prediction in assessment.predictions.items():
            if prediction.outputs:
                self._add_prediction(model_id, prediction, content)

    def _add_prediction(self, model_id: str, prediction: Prediction, content: Content) -> None:
        self[f"{model_id} status"][prediction.status] += 1
        risk, low, high = prediction.estimate, prediction.low or 0, prediction.high or 0
        if risk is None and high - low <= content.rule_values["widest_useful_range"]:
            risk = (low + high) / 2
        if risk is not None:
            bin_index = min(int(risk * RISK_BIN_COUNT), RISK_BIN_COUNT - 1)
            self[f"{model_id} {prediction.status} histogram"][str(bin_index)] += 1
        # `prediction.missing_inputs` has the most useful input first.
        questions = list(
            dict.fromkeys(_get_question(content, name) for name in prediction.missing_inputs)
        )
        self[f"{model_id} missing"].update(questions)
        self[f"{model_id} most useful"].update(questions[:1])
        if len(questions) == 1:
            self[f"{model_id} only missing"].update(questions)


@cache
def _get_question(content: Content, input_name: str) -> str:
    """Returns the question that supplies an input. A whole questionnaire counts as one."""
    if (spec := content.all_inputs.get(input_name)) is None:
        return input_name
    if spec.race:
        return "Race"
    instrument = content.instruments.get((spec.same_as or input_name).partition(".")[0])
    return instrument.name if instrument else spec.label


def _list_outcomes(course: Course, content: Content) -> list[str]:
    """Returns the keys of the `outcomes` counter that this patient increments."""
    baseline = course.baseline
    if not course.diagnosis or course.phase == "none":
        return []
    if baseline is None or baseline.level != "depressed":
        return ["without_baseline"]
    # Compare the same scores as the progress card, even if the patient is lost to follow-up.
    latest_score = select_latest_score(course.measurements, baseline)
    if latest_score.day <= baseline.day or latest_score.instrument != baseline.instrument:
        return ["with_baseline"]
    outcomes = ["with_baseline", "followed_up"]
    if has_responded(baseline, latest_score, content):
        outcomes.append("responded")
    if latest_score.level == "remitted":
        outcomes.append("remitted")
    return outcomes
