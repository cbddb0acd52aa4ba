"""The calculator: runs a model on form values, which are never stored or put in a URL."""

from flask import Blueprint, render_template, request

from cds_service.application.calculator import calculate_prediction
from cds_service.web.access import Access, declare_access
from cds_service.web.models.model_card import ModelCardView, find_model
from cds_service.web.models.panels import PredictionPanel
from cds_service.web.pages import create_page_blueprint
from cds_service.web.runtime import Runtime


def create_blueprint(runtime: Runtime) -> Blueprint:
    blueprint, content = create_page_blueprint("calculator", runtime.settings), runtime.content

    @blueprint.route("/calculator/<model_id>", methods=["GET", "POST"])
    @declare_access(Access.PUBLIC)
    def show_calculator(model_id: str) -> str:
        model = find_model(model_id, content)
        card = ModelCardView(model_id, model, content)
        if model.unavailable:
            return render_template("calculator.html", card=card, panel=None)
        fields = request.form.to_dict(flat=False)
        questions, form_state, values, prediction = calculate_prediction(model_id, fields, content)
        panel = PredictionPanel(model_id, model, prediction, values, content)
        return render_template(
            "calculator.html", card=card, panel=panel, questions=questions, form_state=form_state
        )

    return blueprint
