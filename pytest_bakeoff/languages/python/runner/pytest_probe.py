"""Starts the probe, a copy of which lies beside this script.

python pytest_probe.py PARAMS_FILE
"""

import importlib
import os
import sys

if __name__ == "__main__":
    # An exported grader's folder must stay as it was written.
    previous, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    plugin = importlib.import_module("bakeoff_probe.plugin")
    sys.dont_write_bytecode = previous
    exit_code = plugin.main(sys.argv[1])
    sys.stdout.flush()
    os._exit(exit_code)  # Without waiting for threads that the tests have left running.
