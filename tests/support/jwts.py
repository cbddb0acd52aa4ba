"""Signs requests with JWTs, as the CDS Hooks specification requires of a CDS client."""

import json
import time
import uuid

from joserfc import jws, jwt
from joserfc.jwk import ECKey, RSAKey

PUBLIC_URL = "https://cds.example.org"


def generate_signing_key(alg="ES384"):
    if alg.startswith("ES"):
        return ECKey.generate_key(f"P-{alg[2:]}", auto_kid=True)
    return RSAKey.generate_key(2048, auto_kid=True)


def _drop_none_values(fields):
    return {name: value for name, value in fields.items() if value is not None}


class JwtIssuer:
    def __init__(self, directory, iss="https://ehr.example.org", alg="ES384"):
        self.iss, self.alg, self.key = iss, alg, generate_signing_key(alg)
        self.jwks_file = directory / f"jwks-{uuid.uuid4()}.json"
        self.jwks_file.write_text(json.dumps(self.build_jwks()))

    def build_jwks(self):
        return {"keys": [self.key.as_dict(private=False)]}

    def build_settings(self, public_url=PUBLIC_URL):
        """Returns the settings with which `hooks.create_test_client` trusts this issuer."""
        trust = {"issuer": self.iss, "issuer_jwks": str(self.jwks_file)}
        return {"no_auth": False, "public_url": public_url, **trust}

    def build_environment(self, public_url=PUBLIC_URL):
        """Returns the same settings as environment variables, for a subprocess."""
        return {
            f"CDS_{name.upper()}": str(value)
            for name, value in self.build_settings(public_url).items()
        }

    def build_trust_entry(self, *fhir_servers, **fields):
        """Returns this issuer's entry for `write_trust_file`."""
        return {"iss": self.iss, "jwks": str(self.jwks_file), "fhir_servers": fhir_servers} | fields

    def sign_token(self, url, header=None, **claims):
        """Returns a JWT for `url`, or for a path under PUBLIC_URL. None values are omitted."""
        now = int(time.time())
        default_claims = {
            "iss": self.iss,
            "aud": PUBLIC_URL + url if url.startswith("/") else url,
            "iat": now,
            "exp": now + 300,
            "jti": str(uuid.uuid4()),
        }
        fields = {"alg": self.alg, "kid": self.key.kid, "typ": "JWT"} | (header or {})
        return jwt.encode(
            _drop_none_values(fields),
            _drop_none_values(default_claims | claims),
            self.key,
            registry=jws.JWSRegistry(algorithms=[fields["alg"]], strict_check_header=False),
            default_type=None,
        )

    def build_auth_headers(self, url, header=None, **claims):
        return {"Authorization": f"Bearer {self.sign_token(url, header, **claims)}"}

    def post_signed(self, client, path, body, **claims):
        return client.post(path, json=body, headers=self.build_auth_headers(path, **claims))

    def post_signed_hook(self, client, body, **claims):
        return self.post_signed(client, f"/cds-services/depression-{body['hook']}", body, **claims)


def write_trust_file(directory, *issuers, backends=()):
    """Writes a trust file, and returns the settings for `hooks.create_test_client`."""
    path = directory / f"trust-{uuid.uuid4()}.yaml"
    path.write_text(json.dumps({"issuers": issuers, "backends": backends}))
    return {"no_auth": False, "public_url": PUBLIC_URL, "trust_file": path}
