"""Merges YAML files into one tree, and records the file and line of each key.

Every scalar stays a string until the schema converts it, so a code such as 0123 or an answer such
as `no` never becomes a number or a boolean.
"""

from pathlib import Path
from typing import Any

import yaml

from cds_service.domain.errors import ContentError

KeyPath = tuple[str, ...]


class YamlTree:
    def __init__(self) -> None:
        self.data: dict[str, Any] = {}
        self._locations: dict[KeyPath, tuple[Path, int]] = {}

    def merge_file(self, file: Path, parent_path: KeyPath = ()) -> None:
        """Merges maps key by key and replaces any other value. A `null` removes its key."""
        try:
            node = yaml.compose(file.read_bytes(), Loader=yaml.CBaseLoader)
        except yaml.YAMLError as error:
            problem = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
            raise ContentError(
                f"{file}: not valid YAML: {problem}. "
                "Indent with spaces, quote text that holds a colon, and save as UTF-8."
            ) from None
        if node is None:
            return
        if not isinstance(node, yaml.MappingNode):
            raise ContentError(f"{file}: the top level is not a map. Write `key: value` lines.")
        target = self.data
        for key in parent_path:
            target = target.setdefault(key, {})
        self._locations[parent_path] = (file, 1)
        self._convert_node(node, target, parent_path, file)

    def create_error(self, path: KeyPath, problem: str) -> ContentError:
        """Returns an error located at the longest prefix of `path` that a file defines."""
        located_path = next(
            path[:length] for length in range(len(path), -1, -1) if path[:length] in self._locations
        )
        file, line = self._locations[located_path]
        return ContentError(f"{file}, line {line}: {' > '.join(path)}: {problem}")

    def _convert_node(self, node: yaml.Node, existing_value: Any, path: KeyPath, file: Path) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in ("null", "~") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [
                self._convert_node(item, None, (*path, str(index)), file)
                for index, item in enumerate(node.value)
            ]
        mapping = existing_value if isinstance(existing_value, dict) else {}
        seen_keys = set()
        for key_node, value_node in node.value:
            key = str(key_node.value)
            key_path = (*path, key)
            self._locations[key_path] = (file, key_node.start_mark.line + 1)
            if key in seen_keys:
                raise self.create_error(key_path, "this key appears twice. Keep one.")
            seen_keys.add(key)
            if value_node.value == "" and not value_node.style:
                raise self.create_error(key_path, "has no value. Give one, or delete the line.")
            mapping[key] = self._convert_node(value_node, mapping.get(key), key_path, file)
            if mapping[key] is None:
                del mapping[key]
        return mapping
