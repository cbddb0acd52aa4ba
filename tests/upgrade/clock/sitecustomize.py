"""Starts the clock at TEST_CLOCK_TIMESTAMP in each process with this directory on PYTHONPATH."""

import os
import sys

# time_machine imports pytest if it can, which would slow the start of every process.
sys.modules["pytest"] = None
import time_machine  # noqa: E402

del sys.modules["pytest"]

time_machine.travel(float(os.environ["TEST_CLOCK_TIMESTAMP"]), tick=True).start()
