"""Prints C initialisers for the API names in the CUPTI headers of the folder given."""

import re
import sys
from pathlib import Path

for domain in ("driver", "runtime"):
    header = (Path(sys.argv[1]) / f"cupti_{domain}_cbid.h").read_text()
    for name, number in re.findall(r"_TRACE_CBID_(_*cu\w+)\s*=\s*(\d+)", header):
        print(f'[CUPTI_CB_DOMAIN_{domain.upper()}_API][{number}] = "{name}",')
