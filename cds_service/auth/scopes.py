"""Parses the `scope` of an access token, in SMART 1 or SMART 2 syntax."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal
from urllib.parse import parse_qsl

ScopeCoverage = Literal["full", "restricted", "none"]

_URI_PREFIX = "http://smarthealthit.org/fhir/scopes/"
_RESOURCE_SCOPE = re.compile(
    r"(?:patient|user|system)/(\*|[a-z]+)\.(\*|read|write|c?r?u?d?s?)(?:\?(.*))?", re.IGNORECASE
)
_CONTEXT_SCOPE = re.compile(r"openid|fhirUser|profile|launch(/.+)?|(online|offline)_access")
_VERSION_1_PERMISSIONS = {"*": "cruds", "read": "rs", "write": "cud"}
# These types are read by id. Every other type is searched, which `.r` alone does not permit.
_TYPES_READ_BY_ID = frozenset({"patient", "medication", "questionnaire"})


@dataclass(frozen=True)
class _ResourceScope:
    resource_type: str
    """The type in lower case, or `*`."""
    permissions: str
    query: str


@dataclass(frozen=True)
class GrantedScopes:
    _scopes: tuple[_ResourceScope, ...] | None = None
    """None where the grant is not stated in SMART syntax, so no restriction is known."""

    @staticmethod
    @lru_cache(256)
    def from_text(text: str | None) -> GrantedScopes:
        """Parses a scope string. An absent `text`, or one in a vendor's syntax, allows all."""
        tokens = [token.removeprefix(_URI_PREFIX) for token in (text or "").split()]
        scopes = []
        for match in filter(None, map(_RESOURCE_SCOPE.fullmatch, tokens)):
            suffix = match[2].lower()
            permissions = _VERSION_1_PERMISSIONS.get(suffix, suffix)
            scopes.append(_ResourceScope(match[1].lower(), permissions, match[3] or ""))
        is_smart_syntax = scopes or (tokens and all(map(_CONTEXT_SCOPE.fullmatch, tokens)))
        return GrantedScopes(tuple(scopes) if is_smart_syntax else None)

    def get_access(self, resource_type: str) -> ScopeCoverage:
        """Returns the access level: `restricted` if every matching scope has search parameters."""
        queries = self._get_queries(resource_type)
        if not queries:
            return "none"
        return "full" if "" in queries else "restricted"

    def get_categories(self, resource_type: str) -> frozenset[str]:
        """Returns the category codes of `resource_type` that are granted without restriction."""
        return frozenset(
            token.rpartition("|")[2]
            for parameters in map(parse_qsl, self._get_queries(resource_type))
            if [name for name, _ in parameters] == ["category"]
            for token in parameters[0][1].split(",")
        )

    def _get_queries(self, resource_type: str) -> set[str]:
        if self._scopes is None:
            return {""}
        name = resource_type.lower()
        sufficient_permissions = set("rs" if name in _TYPES_READ_BY_ID else "s")
        return {
            scope.query
            for scope in self._scopes
            if scope.resource_type in (name, "*")
            and not sufficient_permissions.isdisjoint(scope.permissions)
        }
