"""JSON decoding errors, and a nesting limit that is independent of the stack size."""

import numpy as np
from msgspec import DecodeError, Raw

DECODE_ERRORS = (DecodeError, UnicodeDecodeError, RecursionError)
# Traversing a form takes one Python frame for two levels, which is half the recursion limit.
MAX_JSON_DEPTH = 1000
MAX_BUNDLE_DEPTH = 4
NESTING_LIMIT_MESSAGE = f"nested too deeply (the limit is {MAX_JSON_DEPTH:,} levels)"

# As int8, an opening bracket becomes 1, a closing bracket -1 and a quote 0.
_DEPTH_CHANGES = bytes.maketrans(b'[{]}"', b"\x01\x01\xff\xff\x00")
_IGNORED_BYTES = bytes(set(range(256)) - set(b'[{]}"'))


class NestingError(DecodeError):
    """The JSON has more than MAX_JSON_DEPTH levels."""


def check_nesting(raw_json: bytes | Raw) -> None:
    """Raises NestingError if `raw_json` nests arrays and objects deeper than MAX_JSON_DEPTH."""
    # Each level takes two bytes.
    if len(raw_json) <= 2 * MAX_JSON_DEPTH:
        return
    unescaped_json = bytes(raw_json).replace(b"\\\\", b"").replace(b'\\"', b"")
    depth_changes = np.frombuffer(unescaped_json.translate(_DEPTH_CHANGES, _IGNORED_BYTES), np.int8)
    is_in_string = np.logical_xor.accumulate(depth_changes == 0)
    if depth_changes[~is_in_string].cumsum(dtype=np.int32).max(initial=0) > MAX_JSON_DEPTH:
        raise NestingError(NESTING_LIMIT_MESSAGE)


def describe_decode_error(error: Exception) -> str:
    """Returns a clause that completes a message such as "The body is not valid: ..."."""
    # The parser exhausts the stack only far beyond MAX_JSON_DEPTH.
    if isinstance(error, NestingError | RecursionError):
        return f"it is {NESTING_LIMIT_MESSAGE}"
    return "it is not UTF-8" if isinstance(error, UnicodeDecodeError) else str(error)
