"""Checks a response against the CDS Hooks 2.0 rules and Epic's additional limits."""

import re
from urllib.parse import urlsplit
from uuid import UUID

from fhir.resources.R4B import get_fhir_model_class

from tests.support.fhir_validation import find_empty_values

_REQUIRED_FIELDS = {"uuid", "summary", "indicator", "source"}
_OPTIONAL_FIELDS = {
    "detail",
    "suggestions",
    "selectionBehavior",
    "overrideReasons",
    "links",
    "extension",
}


def assert_valid_cards(response):
    """Checks `response`, the JSON body of a hook response with status 200."""
    assert set(response) == {"cards"}
    uuids = []
    for card in response["cards"]:
        _assert_valid_card(card)
        uuids += [element["uuid"] for element in (card, *card.get("suggestions", ()))]
    assert len(set(uuids)) == len(uuids)
    assert all(str(UUID(uuid, version=4)) == uuid for uuid in uuids)


def _assert_valid_card(card):
    assert not list(find_empty_values(card))
    assert _REQUIRED_FIELDS <= set(card) <= _REQUIRED_FIELDS | _OPTIONAL_FIELDS
    assert len(card["summary"]) < 140
    assert "\n" not in card["summary"]
    assert card["indicator"] in ("info", "warning", "critical")

    source = card["source"]
    assert source["label"]
    assert all(_is_absolute_url(source[key]) for key in ("url", "icon") if key in source)
    assert source["topic"]["system"]
    assert re.fullmatch("[A-Za-z0-9]{1,100}", source["topic"]["code"])

    assert card["indicator"] == "info" or card["overrideReasons"]
    assert all(
        {"system", "code", "display"} <= set(reason) for reason in card.get("overrideReasons", ())
    )
    assert card.get("selectionBehavior") == ("any" if "suggestions" in card else None)
    for suggestion in card.get("suggestions", ()):
        assert suggestion["label"]
        [action] = suggestion["actions"]
        _assert_valid_action(action)
    for link in card.get("links", ()):
        assert link["label"]
        assert _is_absolute_url(link["url"])
        assert link["type"] in ("absolute", "smart")
        assert "appContext" not in link or (link["type"], type(link["appContext"])) == (
            "smart",
            str,
        )


def _assert_valid_action(action):
    assert action["description"]
    assert action["type"] in ("create", "update", "delete")
    if action["type"] == "delete":
        assert re.fullmatch("[A-Z][A-Za-z]+/[^/]+", action["resourceId"])
    else:
        resource = action["resource"]
        get_fhir_model_class(resource["resourceType"]).model_validate(resource)


def _is_absolute_url(url):
    parts = urlsplit(url)
    return parts.scheme in ("http", "https") and parts.hostname
