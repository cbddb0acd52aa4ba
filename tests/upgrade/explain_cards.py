"""Runs `feedback explain` for each UUID argument in one process, to avoid repeated start-up."""

import sys
from importlib.metadata import entry_points

if __name__ == "__main__":
    main = entry_points(group="console_scripts")["depression-cds"].load()
    for uuid in sys.argv[1:]:
        sys.argv = ["depression-cds", "feedback", "explain", uuid, "--format", "json"]
        try:
            main()
        except SystemExit as error:
            if error.code:
                raise
