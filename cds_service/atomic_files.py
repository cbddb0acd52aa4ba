"""Atomic writes of files with owner-only permissions."""

import errno
import os
import tempfile
from collections.abc import Generator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from cds_service.domain.errors import InputError


@contextmanager
def open_private_file(path: Path) -> Generator[IO[bytes]]:
    """Replaces `path`, or its target if it is a symlink, when the block ends without an error.

    A FIFO, device or inherited file descriptor cannot be replaced, and is written directly.
    """
    path_exists = path.exists()
    if path_exists and (not path.is_file() or _is_descriptor(path)):
        with path.open("ab") as stream:
            yield stream
        return
    # A rename would ignore the file's write protection.
    if path_exists and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    target_path = path.resolve() if path.is_symlink() else path
    descriptor, temporary_path = tempfile.mkstemp(dir=target_path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            if path_exists:
                # Otherwise a power failure could lose both the old content and the new.
                file.flush()
                os.fsync(descriptor)
        os.replace(temporary_path, target_path)
    finally:
        Path(temporary_path).unlink(missing_ok=True)


def _is_descriptor(path: Path) -> bool:
    """Returns whether `path` is like /dev/stdout or /dev/fd/3, which may be a redirected file."""
    return path.parent.resolve() in (Path("/dev"), Path("/dev/fd").resolve())


def write_private_file(path: Path, data: bytes) -> None:
    with open_private_file(path) as file:
        file.write(data)


@contextmanager
def open_output_file(path: Path) -> Generator[IO[bytes]]:
    """Wraps `open_private_file` for a user-supplied `path`, converting OSError to InputError."""
    try:
        with open_private_file(path) as file:
            yield file
    except OSError as error:
        # Polars sets no strerror.
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def write_output_files(files: Mapping[Path, bytes]) -> None:
    """Replaces no file until all are written, so that a full disk cannot mix two runs' files."""
    with ExitStack() as stack:
        for path, data in files.items():
            file = stack.enter_context(open_output_file(path))
            file.write(data)
            file.flush()
