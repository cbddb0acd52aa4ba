"""Publishes the service's public keys for SMART Backend Services."""

from pathlib import Path

from flask import Blueprint, Response

from cds_service.auth.signing_keys import build_public_jwks, read_keys
from cds_service.web.access import Access, declare_access
from cds_service.web.responses import build_json_response


def create_blueprint(private_key_file: Path) -> Blueprint:
    blueprint = Blueprint("jwks", __name__)
    jwks = build_public_jwks(read_keys(private_key_file))

    @blueprint.get("/.well-known/jwks.json")
    @declare_access(Access.PUBLIC)
    def get_jwks() -> Response:
        return build_json_response(jwks)

    return blueprint
