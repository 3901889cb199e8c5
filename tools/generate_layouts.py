"""Writes inject/cupti/layout_tables.c and docs/records.md from each CUPTI release's headers."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cupti_wheels
import layout_rules as rules
import records_page
from cupti_headers import Field, Headers, Layout, snake_case

ROOT = Path(__file__).resolve().parent.parent
TABLES = Path("inject/cupti/layout_tables.c")
PAGE = Path("docs/records.md")


def array(declaration: str, items: list[str]) -> str:
    return f"{declaration}[] = {{\n" + "".join(f"    {item},\n" for item in items) + "};\n"


@dataclass
class Tables:
    """Everything to be written. Equal layouts and word lists are shared between releases."""

    words: dict[str, dict[int, str]] = field(default_factory=dict)
    blob_rules: dict[str, str] = field(default_factory=dict)
    fields: dict[tuple[str, ...], str] = field(default_factory=dict)
    layouts: dict[str, str] = field(default_factory=dict)
    kind_lists: dict[tuple[str, ...], str] = field(default_factory=dict)
    releases: list[str] = field(default_factory=list)

    def initialiser(self, f: Field) -> str:
        parts = [f'F("{f.name}", {f.offset}, {f.size}, {f.type}, {f.role})']
        numbers = {"count": f.count, "shift": f.shift, "bits": f.bits, "blob_size": f.blob_size}
        parts += [f".{key} = {number}" for key, number in numbers.items() if number]
        if f.selector:
            parts.append(f".selector = {f.selector}, .selected_by = {f.selected_by:#x}")
        if f.words:
            self.words.setdefault(f.words.name, {}).update(f.words.items)
            parts.append(f".words = &{f.words.name}_words")
        if f.blob_rule:
            rule = ", ".join(f".{key} = {number}" for key, number in f.blob_rule)
            parts.append(f".blob_rule = &{self.blob_rules.setdefault(rule, f'{f.name}_rule')}")
        return "{" + ", ".join(parts + [".owned = true"] * f.owned) + "}"

    def add_layout(self, version: int, name: str, layout: Layout) -> str:
        struct = layout.struct.removeprefix("CUpti_Activity")
        stem = name if struct == "API" else snake_case(struct)
        fields = tuple(map(self.initialiser, layout.fields))
        fields_name = self.fields.setdefault(fields, f"{stem}_fields_{version}")
        category = f"GT_CATEGORY_{rules.KINDS[name].category}"
        text = f'"{name}", {layout.size}, {category}, GT_FIELDS({fields_name})'
        return self.layouts.setdefault(text, f"{name}_{version}")

    def add_release(self, headers: Headers, layouts: dict[str, Layout]) -> None:
        kinds, version = headers.words("CUpti_ActivityKind"), headers.api_version
        self.words.setdefault("kind", {}).update(kinds.items[1:])
        entries = tuple(
            f"[{kinds.value_of(name)}] = &{self.add_layout(version, name, layout)}"
            for name, layout in layouts.items()
        )
        table = self.kind_lists.setdefault(entries, f"layouts_{version}")
        self.releases.append(f'{{{version}, "{headers.cuda}", {table}, GT_COUNT({table})}}')

    def kind_rules(self) -> Iterator[str]:
        numbers = {name: number for number, name in self.words["kind"].items()}
        for name, number in numbers.items():
            kind = rules.KINDS[name]
            parts = [f"GT_PRESET_{(kind.preset or 'none').upper()}"]
            if kind.needs:
                parts.append(f".needs = {{{', '.join(str(numbers[n]) for n in kind.needs)}}}")
            if kind.yields_to:
                parts.append(f".yields_to = {numbers[kind.yields_to]}")
            parts += [".is_indirect = true"] * kind.is_indirect
            yield f"[{number}] = {{{', '.join(parts)}}} /* {name} */"

    def lines(self) -> Iterator[str]:
        yield "/* Written by tools/generate_layouts.py. Change layout_rules.py and run it again. */"
        yield '#include "inject/cupti/layout_tables.h"\n\n/* clang-format off */'
        yield "#define F(name, offset, size, type, role) \\"
        yield "    name, offset, size, GT_TYPE_##type, GT_ROLE_##role\n"
        for name, words in self.words.items():
            items = [f'{{{value}, "{word}"}}' for value, word in sorted(words.items())]
            yield array(f"static const struct gt_word {name}_list", items).rstrip()
            declared = f"static const struct gt_words {name}_words"
            if name == "kind":
                declared = "const struct gt_words gt_cupti_kind_names"
            yield f"{declared} = {{{name}_list, GT_COUNT({name}_list)}};\n"
        yield array("const struct gt_cupti_kind_rule gt_cupti_kind_rules", list(self.kind_rules()))
        for rule, name in self.blob_rules.items():
            yield f"static const struct gt_blob_rule {name} = {{{rule}}};"
        yield ""
        for fields, name in self.fields.items():
            yield array(f"static const struct gt_field {name}", list(fields))
        for layout, name in self.layouts.items():
            yield f"static const struct gt_layout {name} = {{{layout}}};"
        yield ""
        for entries, name in self.kind_lists.items():
            yield array(f"static const struct gt_layout *const {name}", list(entries))
        yield array("const struct gt_cupti_release gt_cupti_releases", self.releases).rstrip()
        yield "const size_t gt_cupti_release_count = GT_COUNT(gt_cupti_releases);"


def generate() -> dict[Path, str]:
    """Each file's text, by its path in the repository."""
    tables = Tables()
    history = []
    for version in cupti_wheels.RUNTIME_FOR:
        headers = Headers(cupti_wheels.install(version))
        history.append((headers.cuda, headers.layouts()))
        tables.add_release(headers, history[-1][1])
    page = records_page.lines(history, tables.words)
    return {TABLES: "\n".join(tables.lines()) + "\n", PAGE: "\n".join(page) + "\n"}


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    for path, text in generate().items():
        (ROOT / path).write_text(text)


if __name__ == "__main__":
    main()
