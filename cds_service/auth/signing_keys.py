"""Reads and writes the service's private JWKS. The first key signs, and all are published."""

import json
import os
from pathlib import Path
from typing import Any

from joserfc.errors import JoseError
from joserfc.jwk import ECKey, Key, KeySet, RSAKey

from cds_service.domain.errors import InputError

JOSE_ERRORS = (JoseError, ValueError, TypeError, LookupError, AttributeError, RecursionError)
"""The exceptions that joserfc raises for malformed keys and tokens."""


def generate_key(algorithm: str) -> Key:
    fields: Any = {"alg": algorithm, "use": "sig"}
    if algorithm == "ES384":
        return ECKey.generate_key("P-384", fields, auto_kid=True)
    return RSAKey.generate_key(3072, fields, auto_kid=True)


def read_keys(path: Path) -> list[Key]:
    try:
        keys = KeySet.import_key_set(json.loads(path.read_bytes())).keys
    except OSError as error:
        raise InputError(f"Cannot read the key file {path}: {error.strerror}.") from None
    except JOSE_ERRORS:
        keys = []
    if not keys or not all(key.is_private and key.alg in ("ES384", "RS384") for key in keys):
        raise InputError(
            f"{path} is not a JWKS of private ES384 or RS384 keys. "
            "Make one with `depression-cds keys create FILE`."
        )
    return keys


def write_keys(path: Path, keys: list[Key]) -> None:
    """Creates `path` with mode 0600. Raises InputError if it already exists."""
    try:
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            json.dump(KeySet(keys).as_dict(private=True), file, indent=1)
    except OSError as error:
        raise InputError(f"Cannot create {path}: {error.strerror}.") from None


def build_public_jwks(keys: list[Key]) -> dict[str, Any]:
    return {"keys": [key.as_dict(private=False) for key in keys]}
