"""The routes of the model list and the model cards."""

from flask import Blueprint, render_template

from cds_service.web.access import Access, declare_access
from cds_service.web.models.model_card import ModelCardView, find_model
from cds_service.web.pages import create_page_blueprint
from cds_service.web.runtime import Runtime


def create_blueprint(runtime: Runtime) -> Blueprint:
    blueprint, content = create_page_blueprint("models", runtime.settings), runtime.content

    @blueprint.get("/models")
    @declare_access(Access.PUBLIC)
    def list_models() -> str:
        models = sorted(
            content.models.items(), key=lambda item: (bool(item[1].unavailable), item[1].simulated)
        )
        return render_template("model_list.html", models=models)

    @blueprint.get("/models/<model_id>")
    @declare_access(Access.PUBLIC)
    def show_model_card(model_id: str) -> str:
        view = ModelCardView(model_id, find_model(model_id, content), content)
        return render_template("model_card.html", card=view)

    return blueprint
