"""Makes the built Python package importable, here and in the processes started from here."""

import importlib
import sys

from support import harness

FOLDER = harness.BUILD / "decode" / "python"


def load(module="gtdecode"):
    if str(FOLDER) not in sys.path:
        sys.path.insert(0, str(FOLDER))
    return importlib.import_module(module)
