"""A template that uses an undefined name fails, instead of omitting part of the page."""

import pytest
from jinja2 import UndefinedError, nodes


def test_a_missing_attribute_raises_instead_of_omitting_the_simulated_label(demo_app):
    template = demo_app.jinja_env.from_string(
        '{% from "partials/panel.html" import render_simulated_tag %}'
        "{{ render_simulated_tag(model) }}"
    )

    assert "Simulated model" in template.render(model={"simulated": True})
    with pytest.raises(UndefinedError, match="simulated"):
        template.render(model={"is_simulated": True})


def test_no_template_uses_a_test_or_filter_that_accepts_an_undefined_value(demo_app):
    """`value is none` is false for an undefined `value`, whereas `value == none` raises."""
    environment = demo_app.jinja_env
    lenient_names = {"defined", "undefined", "default", "d", "none", "number", "string"}
    template_names = environment.list_templates()

    lenient_uses = [
        (template_name, node.lineno, node.name)
        for template_name in template_names
        for node in environment.parse(
            environment.loader.get_source(environment, template_name)[0]
        ).find_all((nodes.Test, nodes.Filter))
        if node.name in lenient_names
    ]

    assert "patient.html" in template_names
    assert lenient_uses == []
