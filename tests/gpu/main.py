"""Traces programs with known GPU work, checks the traces, and measures the cost per launch."""

import argparse
import sys
import traceback
from collections import Counter
from pathlib import Path

import checks
import overhead
from host import HERE, Host, Skipped, expect


def check_no_remarks(host):
    """Last, so that a warning or a loss in an earlier trace does not hide that check's result."""
    expect("warnings and incomplete traces", host.remarks, [])


def outcome(check, host):
    try:
        check(host)
    except Skipped as reason:
        print(reason)
        return "skipped"
    except Exception:
        traceback.print_exc(limit=-2, file=sys.stdout)
        return "failed"
    return "passed"


def main():
    defined = vars(checks) | vars(overhead) | globals()
    known = {name[6:]: check for name, check in defined.items() if name.startswith("check_")}
    parser = argparse.ArgumentParser(prog="tests/gpu/run", description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--keep", type=Path, help="folder for the traces (BUILD/gpu-traces)")
    parser.add_argument("--only", nargs="+", choices=known, default=known)
    options = parser.parse_args()
    host = Host(options.build, options.keep or options.build / "gpu-traces")
    host.preflight()
    counts = Counter()
    for name in options.only:
        print(f"\n== {name}", flush=True)
        result = outcome(known[name], host)
        counts[result] += 1
        print(result, flush=True)
    print(f"\nThe traces are in {host.keep}.")
    print(", ".join(f"{counts[word]} {word}" for word in ("passed", "failed", "skipped")))
    sys.exit(counts["failed"] > 0)


main()
