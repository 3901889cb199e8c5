"""The committed tables against each release's headers, as the C compiler lays them out."""

import subprocess

import cupti_wheels
import pytest
from sim.headers import Headers
from support import harness, script

CHECKER = harness.BUILD / "tests" / "e2e" / "check-tables"
PROGRAM = """
#include <cupti_activity.h>
#include <cupti_version.h>
#include <stddef.h>
#include <stdio.h>
#define SHOW(name, kind, type, member) printf(#name " %%d %%zu " #member " %%zu %%zu\\n", \\
    kind, sizeof(type), offsetof(type, member), sizeof(((type *)0)->member));
int main(void) { printf("%%d\\n", CUPTI_API_VERSION); %s }
"""
# Members that the tables split, or name otherwise.
RENAMED = {"cacheConfig", "pAccessPolicyWindow", "flags"}
# Declared as unsigned numbers, but not meant so.
RETYPED = {"priority": "signed", "payload.metricValueNvtxExtendedPayload": "blob"}


def include_folder(release):
    folder = cupti_wheels.DEFAULT_CACHE / release / "include"
    if not folder.is_dir():
        pytest.skip(f"needs tools/cupti_wheels.py {release}")
    return folder


def by_kind(lines):
    """Lists of (name, (offset, size), ...), by a kind's name, number and size."""
    kinds = {}
    for kind, number, size, name, offset, extent, *rest in map(str.split, lines):
        kinds.setdefault((kind, number, size), []).append((name, (offset, extent), *rest))
    return kinds


def compiled_members(work, include, kinds):
    shows = [
        f"SHOW({name}, CUPTI_ACTIVITY_KIND_{name.upper()}, {kind.struct}, {path})"
        for name, kind in kinds.items()
        for path in [*kind.members, *filter(None, [kind.reserved_pointer])]
    ]
    command = ["cc", "-w", f"-I{include}", "-o", work.folder / "members", "-xc", "-"]
    subprocess.run(command, input=PROGRAM % "\n".join(shows), text=True, check=True)
    version, *lines = work.run("./members").stdout.splitlines()
    return version, by_kind(lines)


def classes_for(headers, path, declared):
    """What the tables may call a member."""
    if path in RETYPED:
        return {RETYPED[path]}
    if "*" in declared:
        return {"text" if "char" in declared else "blob"}
    if declared in ("double", "float"):
        return {"float"}
    if declared.startswith("int") or declared.partition("[")[0] == "CUdevice":
        return {"signed"}
    return {"word"} if headers.constants(declared) else {"plain", "word"}


@pytest.mark.parametrize("release", cupti_wheels.RUNTIME_FOR)
def test_every_member_is_a_field_and_every_field_a_member(unsanitized, work, release):
    headers = Headers(include_folder(release))
    kinds = headers.kinds()
    version, members = compiled_members(work, include_folder(release), kinds)
    fields = by_kind(work.run(CHECKER, "--fields", version).stdout.splitlines())
    assert fields.keys() == members.keys()
    for key, kind_members in members.items():
        kind = kinds[key[0]]
        assert {place for _, place, _ in fields[key]} <= {place for _, place in kind_members}, key
        for path, place in kind_members:
            here = {name: form for name, at, form in fields[key] if at == place}
            if path == kind.reserved_pointer:
                assert list(here.values()) == ["reserved"], (key, path)
            elif not path.endswith("UtilizationLevel") or "metric" not in key[0]:
                if "." not in path and path not in RENAMED:
                    here = {path: here[script.json_key(path)]}
                assert classes_for(headers, path, kind.members[path]) & {*here.values()}, (
                    key,
                    path,
                )


def test_the_tables_and_their_page_are_current(unsanitized):
    generator = pytest.importorskip("generate_layouts", reason="needs tools/setup --lint")
    for release in cupti_wheels.RUNTIME_FOR:
        include_folder(release)
    generated = generator.generate()
    stale = [str(p) for p, text in generated.items() if (harness.ROOT / p).read_text() != text]
    assert len(generated) == 2 and not stale, f"run tools/generate_layouts.py for {stale}"
