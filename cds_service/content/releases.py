"""Loads a site's model only if `models release` published it and its files are unchanged."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cds_service.content.base import ContentKeyError
from cds_service.content.evidence import Release
from cds_service.content.models import UNRELEASED_REASON
from cds_service.content.yaml_tree import YamlTree
from cds_service.domain.errors import ContentError

RELEASES_DIRECTORY = "released"
MODEL_FILE, VALIDATION_FILE, RELEASE_FILE = "model.yaml", "validation.json", "release.json"
_IMMUTABLE_MODEL_KEYS = (
    "outputs",
    "features",
    "other_readings",
    "choice",
    "columns",
    "research_only",
    "published",
)


def compute_sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def restrict_overlay_models(models: dict[str, Any], bundled_models: Mapping[str, Any]) -> None:
    """Marks the overlay's own models as unreleased, and rejects changes to bundled coefficients."""
    for model_id, model in models.items():
        if not isinstance(model, dict):
            continue
        for key in model.keys() & {"training", "release"}:
            raise ContentKeyError(
                ("models", model_id, key),
                "a trained model cannot be copied in. Remove this file, then use "
                "`depression-cds validate` and `depression-cds models release`.",
            )
        if model_id not in bundled_models:
            if model.get("outputs"):
                model["unavailable"] = UNRELEASED_REASON
            continue
        for key in _IMMUTABLE_MODEL_KEYS:
            if model.get(key) != bundled_models[model_id].get(key):
                raise ContentKeyError(
                    ("models", model_id, key),
                    "an overlay cannot change this. Train or recalibrate a new version, or write "
                    "the model under another name; then validate and release it.",
                )


def list_release_directories(site_directory: Path) -> list[Path]:
    return sorted(
        path for path in (site_directory / RELEASES_DIRECTORY).glob("[!.]*") if not path.is_file()
    )


def merge_released_models(tree: YamlTree, site_directory: Path) -> Iterator[Path]:
    """Merges each released model into `tree`, replacing any with its id. Yields the files read."""
    for release_directory in list_release_directories(site_directory):
        release = _load_verified_release(release_directory)
        tree.data["models"].pop(release_directory.name, None)
        tree.merge_file(release_directory / MODEL_FILE, ("models", release_directory.name))
        tree.data["models"][release_directory.name]["release"] = release
        _replace_card_source(
            tree.data["models"][release_directory.name], tree.data.get("cards", {})
        )
        yield from (release_directory / MODEL_FILE, release_directory / RELEASE_FILE)


def _replace_card_source(model: Mapping[str, Any], cards: dict[str, Any]) -> None:
    """Cites the site's model on its card, since the paper is not the source of its coefficients."""
    model_card, citation = model.get("card", {}), model["short_citation"]
    card = cards.get(model_card.get("finding"))
    if isinstance(card, dict) and citation.lower() not in str(card.get("source")).lower():
        card["source"] = str(card.get("source")).replace(model_card["source"], citation)


def _load_verified_release(release_directory: Path) -> Release:
    try:
        release = Release.model_validate_json((release_directory / RELEASE_FILE).read_bytes())
        digests = {MODEL_FILE: release.model_sha256, VALIDATION_FILE: release.validation_sha256}
        changed_files = [
            file_name
            for file_name, digest in digests.items()
            if compute_sha256((release_directory / file_name).read_bytes()) != digest
        ]
        if not changed_files and release.model == release_directory.name:
            return release
        problem = (
            f"{changed_files[0] if changed_files else 'the name'} has changed since its release"
        )
    except OSError as error:
        problem = f"cannot read {Path(error.filename).name}: {error.strerror}"
    except ValidationError:
        problem = f"{RELEASE_FILE} is damaged, or from a later version of depression-cds"
    raise ContentError(
        f"{release_directory}: {problem}. "
        f"Restore it, or run `depression-cds models withdraw {release_directory.name}`."
    )
