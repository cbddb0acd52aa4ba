"""Merges the site's overlay over the bundled content, and reports errors as ContentError."""

import hashlib
import os
from copy import deepcopy
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from cds_service.content.base import (
    ContentKeyError,
    ContentSchema,
    format_suggestion,
    require_known_name,
)
from cds_service.content.catalog import Content
from cds_service.content.hooks import parse_placeholders
from cds_service.content.models import Model
from cds_service.content.releases import (
    RELEASES_DIRECTORY,
    merge_released_models,
    restrict_overlay_models,
)
from cds_service.content.yaml_tree import YamlTree
from cds_service.domain.errors import ContentError

CONTENT_DIRECTORIES = ("mappings", "models", "hooks")
_PACKAGE_DIRECTORY = Path(__file__).parent.parent
# A wheel has CONTENT_DIRECTORIES inside the package, and a checkout has them beside it.
BUNDLED_CONTENT_DIRECTORY = (
    _PACKAGE_DIRECTORY / "_data"
    if (_PACKAGE_DIRECTORY / "_data").is_dir()
    else _PACKAGE_DIRECTORY.parent
)


@cache
def load_site_content() -> Content:
    """Returns the content with the overlay that `CDS_SITE` names, loaded once per process."""
    return load_content(get_site_directory())


def get_site_directory() -> Path | None:
    site_directory = os.environ.get("CDS_SITE")
    return Path(site_directory) if site_directory else None


def load_content(site_directory: Path | None = None) -> Content:
    tree = YamlTree()
    files = _merge_content_files(tree, BUNDLED_CONTENT_DIRECTORY)
    bundled_rule_names = set(tree.data["rules"])
    bundled_texts = {code: dict(card["text"]) for code, card in tree.data["cards"].items()}
    try:
        if site_directory:
            _check_layout(site_directory)
            bundled_models = deepcopy(tree.data["models"])
            files += _merge_content_files(tree, site_directory)
            if isinstance(tree.data.get("models"), dict):
                restrict_overlay_models(tree.data["models"], bundled_models)
                files += merge_released_models(tree, site_directory)
        digest = hashlib.sha256(b"\0".join(file.read_bytes() for file in files))
        content = Content.model_validate(tree.data | {"version": digest.hexdigest()[:12]})
        _check_against_bundled(content, bundled_rule_names, bundled_texts)
        content.check_references()
        content.merge_system_aliases()
    except OSError as error:
        raise ContentError(f"Cannot read {error.filename}: {error.strerror}.") from None
    except ValidationError as error:
        raise _to_content_error(error, tree) from None
    except ContentKeyError as error:
        raise tree.create_error(error.path, error.problem) from None
    return content


def load_model(file: Path, content: Content) -> Model:
    """Loads a model file from outside the content directories, such as the output of `train`."""
    tree = YamlTree()
    try:
        tree.merge_file(file)
        if not tree.data:
            raise ContentError(f"{file} is empty.")
        model = Model.model_validate(tree.data | {"release": None})
        model.check_references(content.all_inputs)
    except OSError as error:
        raise ContentError(f"Cannot read {file}: {error.strerror}.") from None
    except ValidationError as error:
        raise _to_content_error(error, tree, Model) from None
    except ContentKeyError as error:
        raise tree.create_error(error.path, error.problem) from None
    return model


def _list_yaml_files(directory: Path, pattern: str = "**/*") -> list[Path]:
    return sorted(
        file
        for file in directory.glob(pattern)
        if file.suffix.lower() in (".yaml", ".yml")
        and not any(part.startswith(".") for part in file.relative_to(directory).parts)
    )


def _merge_content_files(tree: YamlTree, root_directory: Path) -> list[Path]:
    merged_files = []
    for directory in CONTENT_DIRECTORIES:
        for file in _list_yaml_files(root_directory / directory):
            tree.merge_file(file, ("models", file.stem) if directory == "models" else ())
            merged_files.append(file)
    return merged_files


def _check_layout(site_directory: Path) -> None:
    if not site_directory.is_dir():
        raise ContentError(
            f"CDS_SITE: {site_directory} is not a directory. Create it, or unset CDS_SITE."
        )
    for path in site_directory.iterdir():
        if path.name in (*CONTENT_DIRECTORIES, RELEASES_DIRECTORY):
            _check_readable(path)
    for file in _list_yaml_files(site_directory / RELEASES_DIRECTORY, "*"):
        raise ContentError(f"{file} would be ignored. Use `depression-cds models release`.")
    for file in _list_yaml_files(site_directory):
        if file.relative_to(site_directory).parts[0] not in (
            *CONTENT_DIRECTORIES,
            RELEASES_DIRECTORY,
        ):
            raise ContentError(
                f"{file} would be ignored. Move it into {', '.join(CONTENT_DIRECTORIES)}."
            )
    # Notepad appends .txt to a file name, and Windows hides that extension.
    for file in sorted(site_directory.glob("**/[!.]*.[yY]*[lL].[tT][xX][tT]")):
        raise ContentError(f"{file} would be ignored. Rename it to {file.stem}.")


def _check_readable(directory: Path) -> None:
    """Raises the OSError that `glob` suppresses, so that an overlay is never skipped silently."""

    def raise_error(error: OSError) -> None:
        raise error

    for _, subdirectories, _ in directory.walk(on_error=raise_error):
        subdirectories[:] = [name for name in subdirectories if not name.startswith(".")]


def _check_against_bundled(
    content: Content, bundled_rule_names: set[str], bundled_texts: dict[str, dict[str, str]]
) -> None:
    """Rejects an overlay that adds or removes a rule or card text, or adds a placeholder.

    Code reads these by name, so a site can change only their values.
    """
    for name in bundled_rule_names ^ content.rules.keys():
        # An added name fails this check. A removed name passes it, and fails on the next line.
        require_known_name(name, bundled_rule_names, "rule", "rules", name)
        raise ContentKeyError(("rules", name), "a rule cannot be removed. Give it a value.")
    for code, texts in bundled_texts.items():
        site_texts = content.cards[code].text if code in content.cards else {}
        for key in texts.keys() | site_texts.keys():
            path = ("cards", code, "text", key)
            require_known_name(key, texts, "text", *path)
            try:
                used_placeholders = parse_placeholders(site_texts[key])
            except KeyError, ValueError:
                raise ContentKeyError(path, "give a text, with each { closed by a }.") from None
            for name in used_placeholders:
                require_known_name(name, parse_placeholders(texts[key]), "placeholder", *path)


def _to_content_error(
    error: ValidationError, tree: YamlTree, root_schema: type[ContentSchema] = Content
) -> ContentError:
    """Converts the most informative detail of `error` to a ContentError with a file and line."""
    details = error.errors(include_url=False)
    reported_detail = next(
        (detail for detail in details if detail["type"] == "extra_forbidden"), details[0]
    )
    path = tuple(map(str, reported_detail["loc"]))
    problem = f"{reported_detail['msg'].removeprefix('Value error, ')}."
    if format_detail := next(
        (detail for detail in details if detail["loc"][-1:] == ("format",)), None
    ):
        path = tuple(map(str, format_detail["loc"]))
        problem = "this version of depression-cds cannot read that format. Upgrade it."
    elif reported_detail["type"] == "extra_forbidden":
        remedy = (
            format_suggestion(path[0], root_schema.model_fields)
            if len(path) == 1
            else "Check its spelling."
        )
        problem = f"unknown key. {remedy}"
    elif reported_detail["type"] == "missing":
        problem = "this key is required. Add it."
    elif reported_detail["type"] in ("model_type", "dict_type"):
        problem = "should be a map. Write it as {key: value}."
    return tree.create_error(path, problem)
