"""The result type of the checks that `doctor` runs."""

from typing import Literal, NamedTuple


class CheckResult(NamedTuple):
    """One line of `doctor` output. Unless `status` is "ok", `text` ends with the remedy."""

    status: Literal["ok", "note", "FAIL"]
    subject: str
    text: str
