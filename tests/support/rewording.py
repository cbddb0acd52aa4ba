"""Writes an overlay that replaces all card wording."""

import yaml

from cds_service.content.hooks import parse_placeholders

WORDING_STYLES = ["placeholders-kept", "one-text-for-all"]


def write_reworded_overlay(directory, content, style, text="Lorem ipsum"):
    """Replaces each template with `text`, and its placeholders if `style` keeps them."""

    def replace_wording(template):
        names = sorted(parse_placeholders(template)) if style == "placeholders-kept" else []
        return " ".join([text, *(f"{{{name}}}" for name in names)])

    cards = {
        code: {"text": {key: replace_wording(template) for key, template in card.text.items()}}
        for code, card in content.cards.items()
    }
    (directory / "hooks/cards").mkdir(parents=True)
    (directory / "hooks/cards/site.yaml").write_text(yaml.safe_dump({"cards": cards}))
    return directory
