"""Card UUIDs that encode the audience (issuer, clinician and patient) and the advice.

Any process can therefore apply an override from the UUID alone, even if the card is not yet in the
log. The first group is a hash of the audience, the next three are a hash of the audience and the
advice, and the last is random. A suggestion's UUID encodes its action in the same way.
"""

from hashlib import sha256
from random import randbytes

from msgspec import json

_AUDIENCE_PREFIX_LENGTH, _ADVICE_PREFIX_LENGTH = 8, 23


def build_audience_key(issuer: str, clinician: str, patient: str) -> str:
    return sha256(json.encode((issuer, clinician, patient))).hexdigest()


def build_advice_key(audience: str, *advice: object) -> str:
    """Returns the first four groups of a UUID. `advice` is hashed as JSON."""
    digest = sha256(json.encode((audience, advice))).hexdigest()
    variant = "89ab"[int(digest[10], 16) % 4]
    return f"{get_audience_prefix(audience)}-{digest[:4]}-4{digest[4:7]}-{variant}{digest[7:10]}"


def generate_id(advice_key: str) -> str:
    # The id is not a secret, and `randbytes` avoids the system call of `os.urandom`.
    return f"{advice_key}-{randbytes(6).hex()}"


def get_audience_prefix(card_id: str) -> str:
    return card_id[:_AUDIENCE_PREFIX_LENGTH]


def get_advice_prefix(card_id: str) -> str:
    return card_id[:_ADVICE_PREFIX_LENGTH]
