import sys

from pytest_bakeoff.cli import main

sys.exit(main())
