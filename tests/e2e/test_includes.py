"""Includes run one way, as docs/architecture.md draws them."""

import graphlib
import re

from support.harness import ROOT

FORMAT = ("writer/base/", "writer/format/")
# What a folder may include besides its own files. The first prefix that fits a file counts.
ALLOWED = {
    "writer/base/": (),
    "writer/format/": FORMAT,
    "writer/": (),
    "inject/": ("writer/",),
    "decode/": FORMAT,
    "tools/import/": ("tools/", "decode/", "writer/"),
    "tools/control/": ("tools/", "decode/", "inject/", *FORMAT),
    "tools/doctor/": ("tools/", "decode/", "inject/", *FORMAT),
    "tools/": ("decode/", "inject/settings.h", *FORMAT),
}


def includes():
    for top in ("inject", "writer", "decode", "tools"):
        for path in (ROOT / top).rglob("*.[ch]"):
            for header in re.findall(r'^#include "(.*/.*)"', path.read_text(), re.M):
                yield str(path.relative_to(ROOT)), header


def test_no_layer_includes_one_above_it():
    wrong = []
    for file, header in includes():
        folder = next(prefix for prefix in ALLOWED if file.startswith(prefix))
        if not header.startswith((folder, *ALLOWED[folder])):
            wrong.append(f"{file} includes {header}")
    assert wrong == []


def test_no_two_folders_of_the_reader_or_the_commands_include_each_other():
    order = graphlib.TopologicalSorter()
    for file, header in includes():
        folder, other = (path.rpartition("/")[0] for path in (file, header))
        if folder != other and not file.startswith("inject/"):
            order.add(folder, other)
    assert next(order.static_order()) == "writer/base"  # a cycle raises an error that names it
