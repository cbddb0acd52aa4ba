"""The callback type with which a use case marks a blocking call to another server."""

from collections.abc import Callable
from contextlib import AbstractContextManager

type WaitGuard = Callable[[str, float], AbstractContextManager[object]]
"""Takes the server's name and the seconds after which it counts as stalled.

The use case holds the returned context manager while it is blocked. Entering it raises FetchError
if too many calls are stalled.
"""
