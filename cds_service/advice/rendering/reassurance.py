"""The verdicts that a display omits where `Assessment.withholds_reassurance` is true."""

from cds_service.content.instruments import Instrument

NOT_JUDGED = "not judged"
_FAVOURABLE_VERDICTS = ("remission", "remitted", "responded")


def mask_verdict(verdict: str, *, is_withheld: bool) -> str:
    """Returns `NOT_JUDGED` for a favourable phase or trial outcome, if `is_withheld`."""
    return NOT_JUDGED if is_withheld and verdict in _FAVOURABLE_VERDICTS else verdict


def get_band(instrument: Instrument, total: int, *, is_withheld: bool) -> str | None:
    """Returns None if `is_withheld` and `total` is a depression score below `episode_from`."""
    tracking = instrument.tracking
    is_low = tracking is not None and total < tracking.episode_from
    return None if is_withheld and is_low else instrument.get_severity_band(total)
