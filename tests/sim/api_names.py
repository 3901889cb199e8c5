"""Prints the simulator's C tables of API names and record kinds, from a folder of CUPTI headers."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from headers import Headers, Kind

# The members of struct sim_kind that give a place in the record, and who may fill each.
PLACES = {
    "start": ["start"],
    "timestamp": ["timestamp"],
    "correlation": ["correlationId"],
    "counter": ["cudaEventSyncId", "jitOperationCorrelationId"],
    "name_pointer": ["name"],
}


def api_names(include: Path) -> Iterator[str]:
    yield "static const char *const api_names[CUPTI_CB_DOMAIN_RUNTIME_API + 1][API_IDS] = {"
    for domain in ("driver", "runtime"):
        header = (include / f"cupti_{domain}_cbid.h").read_text()
        for name, number in re.findall(r"_TRACE_CBID_(_*cu\w+)\s*=\s*(\d+)", header):
            yield f'[CUPTI_CB_DOMAIN_{domain.upper()}_API][{number}] = "{name}",'
    yield "};"


def form_of(path: str, declared: str) -> str:
    if path == "payload.metricValueNvtxExtendedPayload":
        return "SIM_PAYLOAD"
    if "*" not in declared:
        return "SIM_NUMBER"
    return "SIM_TEXT" if "char" in declared else "SIM_BLOB"


def member_lists(kind: Kind) -> Iterator[str]:
    forms = {path: form_of(path, declared) for path, declared in kind.members.items()}
    pointers = {path: form for path, form in forms.items() if form != "SIM_NUMBER"}
    for suffix, members in (("members", forms), ("pointers", pointers)):
        yield f"static const struct sim_member {kind.struct}_{suffix}[] = {{"
        yield from (f"MEMBER({kind.struct}, {path}, {form})," for path, form in members.items())
        yield "{0}};"


def kind_table(kinds: dict[str, Kind]) -> Iterator[str]:
    for kind in {kind.struct: kind for kind in kinds.values()}.values():
        yield from member_lists(kind)
    yield "const struct sim_kind sim_kinds[SIM_KINDS] = {"
    for name, kind in kinds.items():
        struct = kind.struct
        yield f'[CUPTI_ACTIVITY_KIND_{name.upper()}] = {{"{name}", sizeof({struct}),'
        yield f"{struct}_members, {struct}_pointers,"
        for place, paths in PLACES.items():
            yield from (f".{place} = offsetof({struct}, {p})," for p in paths if p in kind.members)
        if kind.reserved_pointer:
            yield f".reserved_pointer = offsetof({struct}, {kind.reserved_pointer}),"
        yield "},"
    yield "};"


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    print(*api_names(folder), *kind_table(Headers(folder).kinds()), sep="\n")
