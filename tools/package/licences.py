"""Collects the licences of the libraries in an installation from the system's packages."""

import argparse
import re
import shutil
import sys
from pathlib import Path

from system_packages import BUNDLED_PREFIX, Package, find_library, package_named

COMMON_LICENCES = Path("/usr/share/common-licenses")
INTRODUCTION = """\
gtrace contains the libraries below. Each one's copyright and terms are in the file of its name, and
the licences that those files refer to are in common-licenses/.

A "linked" library is compiled into gtrace's own files. A "bundled" one is a file in lib/gtrace/,
loaded at run time. When gtrace was built, its soname, search path and the names of the libraries
that it needs were changed; its code was not. You may replace it, or delete the folder to use the
system's libraries.

`apt-get source SOURCE` fetches a library's source, on the system that gtrace was built on.

"""


def copy_licence(package: Package, folder: Path) -> None:
    notice = (Path("/usr/share/doc") / package.name / "copyright").read_bytes()
    (folder / package.name).write_bytes(notice)
    cited = set(re.findall(r"common-licenses/([\w.-]*\w)", notice.decode(errors="replace")))
    if cited & {"LGPL", "LGPL-3"}:
        cited.add("GPL-3")  # which it only amends
    for text in COMMON_LICENCES.iterdir():
        if text.name in cited:
            shutil.copyfile(text, folder / COMMON_LICENCES.name / text.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--linked", nargs="+", required=True, metavar="PACKAGE")
    parser.add_argument("--bundled", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()

    used = set()
    for name in arguments.linked:
        if package := package_named(name):
            used.add((package, "linked"))
        elif arguments.bundled:
            sys.exit(f"{name} is not installed, so its licence cannot be shipped; run tools/setup")
        else:
            print(f"warning: {name} is not installed, so its licence is left out", file=sys.stderr)
    for library in arguments.bundled.iterdir() if arguments.bundled else []:
        used.add((find_library(library.name.removeprefix(BUNDLED_PREFIX))[1], "bundled"))

    shutil.rmtree(arguments.folder, ignore_errors=True)
    (arguments.folder / COMMON_LICENCES.name).mkdir(parents=True)
    rows = [("LIBRARY", "USE", "SOURCE")]
    for package, use in sorted(used):
        copy_licence(package, arguments.folder)
        rows.append((package.name, use, package.source))
    table = "".join(f"{name:<18} {use:<9} {source}\n" for name, use, source in rows)
    (arguments.folder / "README").write_text(INTRODUCTION + table)


if __name__ == "__main__":
    main()
