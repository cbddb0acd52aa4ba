"""Finds the Questionnaire that defines a QuestionnaireResponse."""

from collections.abc import Callable, Mapping, Sequence

from cds_service.content.catalog import Content
from cds_service.fhir import resources
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.answers.form_items import FormDefinition, read_form
from cds_service.fhir.projections import TypeProjection
from cds_service.json_decoding import DECODE_ERRORS

NO_FORM = FormDefinition()


def index_forms(
    questionnaires: Mapping[str, resources.Questionnaire],
    terminologies: Sequence[resources.TerminologyResource],
    content: Content,
) -> dict[str, FormDefinition]:
    """Returns each readable form under its `Type/id`, its URL and its versioned URL."""
    forms: dict[str, FormDefinition] = {}
    for source, questionnaire in sorted(questionnaires.items()):
        try:
            form = read_form(questionnaire, terminologies, content)
        except DECODE_ERRORS:
            continue
        url = questionnaire.url
        forms |= dict.fromkeys((source, url, f"{url}|{questionnaire.version}"), form)
    return forms


def find_form(
    response: resources.QuestionnaireResponse,
    forms: Mapping[str, FormDefinition],
    resolve_reference: Callable[[str], str],
    content: Content,
) -> FormDefinition:
    """Returns the contained form, else the referenced one in `forms`, else NO_FORM."""
    canonical = response.questionnaire
    for raw in response.contained:
        header = decode(raw, TypeProjection)
        if header.resource_type == "Questionnaire" and canonical in ("", f"#{header.id}"):
            terminologies = [
                decode(member, resources.TerminologyResource) for member in response.contained
            ]
            return read_form(decode(raw, resources.Questionnaire), terminologies, content)
    url = response.form_url
    form = forms.get(canonical or url) or forms.get(url) or forms.get(resolve_reference(url))
    return form if form and url else NO_FORM
