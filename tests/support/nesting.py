"""Builds deeply nested JSON as text, since `json.dumps` would recurse."""

import json
from datetime import date


def build_nested_response(depth):
    """Returns a QuestionnaireResponse of `depth` levels, with a positive item 9 innermost."""
    # The resource and its innermost item and answer take five levels, and each group takes two.
    group_count, extra_level = divmod(depth - 5, 2)
    answer = {"valueQuantity": {"value": 2}} if extra_level else {"valueInteger": 2}
    item = json.dumps([{"linkId": "phq-9.9", "answer": [answer]}])
    response = {
        "resourceType": "QuestionnaireResponse",
        "id": "nested",
        "status": "completed",
        "subject": {"reference": "Patient/p1"},
        "authored": str(date.today()),
        "item": "ITEMS",
    }
    items = '[{"linkId":"g","item":' * group_count + item + "}]" * group_count
    return json.dumps(response).replace('"ITEMS"', items)


def wrap_in_bundles(resource_json, bundle_count):
    opening = '{"resourceType":"Bundle","type":"collection","entry":[{"resource":'
    return opening * bundle_count + resource_json + "}]}" * bundle_count
