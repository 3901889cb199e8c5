"""The text of docs/records.md."""

import textwrap
from collections.abc import Iterator

import layout_rules as rules
from cupti_headers import Field, Layout

# Each release's CUDA version and layouts, oldest first.
History = list[tuple[str, dict[str, Layout]]]
WordLists = dict[str, dict[int, str]]

# Longer lists are NVIDIA's to document.
MAX_LISTED_WORDS = 40
TYPES = {"UINT": "u{}", "INT": "i{}", "FLOAT": "f{}", "ADDRESS": "address", "STRING": "text"}
TIMES = ("START", "END", "TIME")

INTRODUCTION = """\
<!-- Written by tools/generate_layouts.py. Change layout_rules.py or records_page.py and run it. -->
# CUDA records

gtrace decodes all {count} of CUPTI's record kinds, for CUDA {first} to {last}.
The layouts come from each release's headers, and the tests check them against those headers and
against the release's own record walker. Those tests use no GPU: their records come from a
simulator.

## Choosing kinds

`GTRACE_KINDS`, or `gtrace record --kinds`, is a comma list of kinds and presets.

| List | Records |
|---|---|
| `minimal` | Kernels, copies, fills and devices |
| `default` | Also calls, contexts, streams and `nvtx`, which is gtrace's own capture of NVTX |
| `all` | Also every kind that CUPTI can enable without serialising kernels or hiding records |
| `default,synchronization` | A preset and one more kind |
| `all,-driver` | A preset without a kind |
| `-driver` | A list that starts with a removal starts from `default` |

- Case, spaces and CUPTI's prefix do not matter: `Concurrent Kernel` and
  `CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL` are `concurrent_kernel`. An unknown name is skipped, with
  a line on stderr that gives the nearest.
- Naming a kind adds the kinds that it needs, unless the list removes them.
- Of two kinds that exclude each other, one that is named wins over one from a preset:
  `default,kernel` records `kernel`. If both are named, `concurrent_kernel` wins.
- `kind_60` asks CUPTI for a kind by its number, for one that is newer than gtrace.

"Preset" below is the smallest that has the kind.
"""

SET_UP = """\
## Kinds that need more than enabling

| Kind | What it takes |
|---|---|"""

FIELDS = """\
## A newer CUPTI

Record sizes come from the library's own walker. The fields of CUDA {last} are decoded, and bytes
after them are kept as `unknown_bytes`. A kind that is new, or whose record has shrunk, is kept
whole as `unknown_bytes`. Pointers are read in a way that cannot crash, and nothing is freed, so the
small blocks that CUPTI gives its client stay allocated.

## Fields

Names are as `gtdecode --format jsonl` prints them. Times are nanoseconds. Bytes print as hex, in
the order of memory, so numbers in them are little-endian; capture cuts them at 4 MiB. A field with
a condition is left out of records that do not meet it. A value with no word prints as its number.
"""


def versions(history: History, present: list[bool]) -> str:
    cudas = [cuda for (cuda, _), has in zip(history, present, strict=True) if has]
    bounds = [f"from {cudas[0]}"] * (not present[0]) + [f"to {cudas[-1]}"] * (not present[-1])
    return " ".join(bounds)


def code(names: tuple[str | int, ...] | list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def kind_tables(history: History) -> Iterator[str]:
    for title, kinds in rules.GROUPS.items():
        yield f"### {title}\n\n| Kind | Records | Preset | CUDA |\n|---|---|---|---|"
        for name, kind in kinds.items():
            notes = [kind.summary]
            if kind.needs:
                notes.append(("comes with " if kind.is_indirect else "needs ") + code(kind.needs))
            if kind.yields_to:
                notes.append(f"excludes `{kind.yields_to}`")
            cuda = versions(history, [name in layouts for _, layouts in history])
            yield f"| [`{name}`](#{name}) | {'; '.join(notes)} | {kind.preset or ''} | {cuda} |"
        yield ""


def type_text(field: Field) -> str:
    if field.role in TIMES:
        return "time"
    if field.type in ("ENUM", "FLAGS"):
        noun = "word" if field.type == "ENUM" else "flags"
        return f"{noun}: `{field.words.name}`" if field.words else noun
    if field.type in ("BYTES", "BLOB"):
        return f"{field.count} bytes" if field.count else "bytes"
    text = TYPES[field.type].format(field.bits or 8 * field.size)
    return f"{text} × {field.count}" if field.count else text


def rows_of(layout: Layout) -> Iterator[tuple[str, str, str]]:
    for field, view in zip(layout.fields, layout.views, strict=True):
        notes = [view.blob.meaning] if view.blob and field.type == "BLOB" else []
        if field.selector:
            verb, condition = ("if", view.when) if view.when else ("unless", view.unless)
            selector = layout.fields[field.selector - 1].name
            notes.append(f"{verb} `{selector}` is {code(condition[1:])}")
        if field.role != "RESERVED":
            yield field.name, type_text(field), "; ".join(notes)


def field_table(history: History, name: str) -> Iterator[str]:
    known = [(cuda, layouts) for cuda, layouts in history if name in layouts]
    rows_by_release = [list(rows_of(layouts[name])) for _, layouts in known]
    yield "| Field | Type | Notes |\n|---|---|---|"
    for row in dict.fromkeys(row for rows in reversed(rows_by_release) for row in rows):
        cuda = versions(known, [row in rows for rows in rows_by_release])
        notes = "; ".join(filter(None, [row[2], cuda and f"CUDA {cuda}"]))
        yield f"| `{row[0]}` | {row[1]} | {notes} |"


def word_list(name: str, words: dict[int, str]) -> str:
    names = [word for _, word in sorted(words.items())]
    text = code(names) if len(names) <= MAX_LISTED_WORDS else f"{code(names[:6])} and more"
    return textwrap.fill(f"- **{name}**: {text}", 100, subsequent_indent="  ")


def lines(history: History, words: WordLists) -> Iterator[str]:
    first, last = history[0][0], history[-1][0]
    yield INTRODUCTION.format(count=len(rules.KINDS), first=first, last=last)
    yield from kind_tables(history)
    yield SET_UP
    for set_up in dict.fromkeys(kind.set_up for kind in rules.KINDS.values() if kind.set_up):
        names = [name for name, kind in rules.KINDS.items() if kind.set_up == set_up]
        yield f"| {code(names)} | {set_up} |"
    yield "\n" + FIELDS.format(last=last)
    first_with: dict[str, str] = {}
    for name in rules.KINDS:
        table = "\n".join(field_table(history, name))
        twin = first_with.setdefault(table, name)
        yield f"### {name}\n\n" + (table if twin == name else f"As [`{twin}`](#{twin}).") + "\n"
    yield "## Words\n\nThey are NVIDIA's names, in lower case and without their shared prefix.\n"
    for name in sorted(words.keys() - {"kind"}):
        yield word_list(name, words[name])
