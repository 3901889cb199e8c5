"""Asks the system where a library is, and which Debian package it came from."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

# A bundled library has this before its name, so that no program gets it in place of its own.
BUNDLED_PREFIX = "gtrace-"


@dataclass(frozen=True, order=True)
class Package:
    name: str
    source: str  # as apt-get takes it: name=version


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def package_named(name: str) -> Package | None:
    fields = "${db:Status-Status} ${Package} ${source:Package}=${source:Version}\n"
    shown = subprocess.run(["dpkg-query", "-Wf", fields, name], capture_output=True, text=True)
    rows = [line.split() for line in shown.stdout.splitlines()]
    return next((Package(*row[1:]) for row in rows if row[0] == "installed"), None)


def find_library(soname: str) -> tuple[Path, Package]:
    triplet = output_of("dpkg-architecture", "--query", "DEB_HOST_MULTIARCH").strip()
    patterns = [f"{folder}/{triplet}/{soname}" for folder in ("/usr/lib", "/lib")]
    found = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True)
    for line in found.stdout.splitlines():
        owner, _, path = line.partition(": ")
        if package := package_named(owner):
            return Path(path), package
    raise SystemExit(f"no installed package has {soname}; run tools/setup")
