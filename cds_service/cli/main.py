"""The `depression-cds` command."""

import os
import sys

from cds_service.cli.app import app
from cds_service.domain.errors import InputError


def main() -> None:
    # Arrays are small and work is spread over processes, so BLAS threads would only busy-wait.
    # numpy reads this on import, so the command modules must import it lazily.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="depression-cds")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
