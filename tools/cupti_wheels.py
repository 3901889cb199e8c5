"""Installs releases of CUPTI from NVIDIA's wheels, for the layout generator and the tests."""

import argparse
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

DEFAULT_CACHE = Path(__file__).resolve().parent.parent / ".deps" / "cupti"

# CUPTI's version, and the runtime that brings the cuda.h it includes: one per API version.
RUNTIME_FOR = {
    "12.0.146": "12.0.146",
    "12.2.142": "12.2.140",
    "12.3.101": "12.3.101",
    "12.4.127": "12.4.127",
    "12.5.82": "12.5.82",
    "12.6.80": "12.6.77",
    "12.8.90": "12.8.90",
    "12.9.19": "12.9.37",
    "12.9.79": "12.9.79",
    "13.0.48": "13.0.48",
    "13.0.85": "13.0.96",
    "13.1.75": "13.1.80",
    "13.1.115": "13.1.80",
    "13.2.23": "13.2.51",
    "13.2.75": "13.2.75",
    "13.2.86": "13.2.86",
    "13.3.35": "13.3.29",
    "13.3.75": "13.3.29",
    "13.4.58": "13.4.49",
    "13.4.92": "13.4.92",
    "13.5.25": "13.5.37",
    "13.5.76": "13.5.76",
}

# Only its attribute macros are used, and those suit every release.
COMPILER_HEADERS = "nvidia-cuda-crt==13.0.88"


@dataclass(frozen=True)
class Release:
    """An installed release. `root` holds include/ and lib/, as a toolkit does."""

    version: str
    root: Path

    @property
    def include(self) -> Path:
        return self.root / "include"


def install(version: str, cache: Path = DEFAULT_CACHE) -> Release:
    root = cache / version
    if not root.is_dir():
        suffix = "-cu12" if version.startswith("12.") else ""
        partial = cache / f"{version}.partial"
        packages = [
            f"nvidia-cuda-cupti{suffix}=={version}",
            f"nvidia-cuda-runtime{suffix}=={RUNTIME_FOR[version]}",
            COMPILER_HEADERS,
        ]
        options = ["--quiet", "--no-deps", "--upgrade", "--target", str(partial)]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, *packages], check=True)
        for folder in ("include", "lib"):
            (partial / folder).mkdir(exist_ok=True)
            for entry in partial.glob(f"nvidia/*/{folder}/*"):
                if not (partial / folder / entry.name).exists():
                    entry.rename(partial / folder / entry.name)
        partial.rename(root)
    return Release(version, root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choices = [*RUNTIME_FOR, "all"]
    parser.add_argument("versions", nargs="+", choices=choices, metavar="VERSION|all")
    versions = parser.parse_args().versions
    for version in RUNTIME_FOR if "all" in versions else versions:
        install(version)


if __name__ == "__main__":
    main()
