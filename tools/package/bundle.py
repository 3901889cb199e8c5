"""Copies the libraries that gtrace loads at run time, and those they need, under private names."""

import argparse
import re
import shutil
from pathlib import Path

from system_packages import BUNDLED_PREFIX, find_library, output_of

LEFT_TO_THE_HOST = re.compile(r"ld-linux|lib(c|dl|gcc_s|m|pthread|rt)\.so")


def bundle(soname: str, folder: Path, patchelf: str) -> None:
    copy = folder / (BUNDLED_PREFIX + soname)
    if copy.exists():
        return
    shutil.copyfile(find_library(soname)[0], copy)
    # One change per call: older releases of patchelf damage the file when given several.
    output_of(patchelf, "--set-soname", copy.name, copy)
    output_of(patchelf, "--set-rpath", "$ORIGIN", copy)
    for needed in output_of(patchelf, "--print-needed", copy).split():
        if not LEFT_TO_THE_HOST.match(needed):
            output_of(patchelf, "--replace-needed", needed, BUNDLED_PREFIX + needed, copy)
            bundle(needed, folder, patchelf)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("patchelf")
    parser.add_argument("sonames", nargs="+")
    arguments = parser.parse_args()
    shutil.rmtree(arguments.folder, ignore_errors=True)
    arguments.folder.mkdir()
    for soname in arguments.sonames:
        bundle(soname, arguments.folder, arguments.patchelf)


if __name__ == "__main__":
    main()
