"""Writes inject/cupti/layout_tables.c from the headers of each CUPTI release."""

import argparse
import os.path
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cupti_wheels
import layout_rules as rules
from clang import cindex

OUTPUT = Path(__file__).resolve().parent.parent / "inject" / "cupti" / "layout_tables.c"
SIGNED = {"SCHAR", "CHAR_S", "SHORT", "INT", "LONG", "LONGLONG"}


@dataclass
class Headers:
    """The typedefs of one release."""

    api_version: int
    types: dict[str, Any]

    @staticmethod
    def parse(release: cupti_wheels.Release) -> "Headers":
        source = subprocess.run(
            ["cc", "-E", "-P", "-x", "c", f"-I{release.include}", "-"],
            input="#include <cupti_activity.h>\n#include <cupti_version.h>\n"
            "enum { api_version = CUPTI_API_VERSION };\n",
            capture_output=True,
            check=True,
            text=True,
        ).stdout
        unit = cindex.Index.create().parse("cupti.c", unsaved_files=[("cupti.c", source)])
        declarations = list(unit.cursor.get_children())
        types = {
            cursor.spelling: cursor.underlying_typedef_type.get_canonical()
            for cursor in declarations
            if cursor.kind.name == "TYPEDEF_DECL"
        }
        return Headers(next(declarations[-1].get_children()).enum_value, types)

    def newest_struct(self, family: str) -> str:
        """CUPTI emits the highest-numbered struct of a family."""
        pattern = re.compile(rf"CUpti_Activity{family}(\d*)")
        matches = [match for name in self.types if (match := pattern.fullmatch(name))]
        return max(matches, key=lambda match: int(match[1] or 0))[0]

    def words(self, enum: str) -> dict[int, str]:
        """An enum's names in lower case, without their shared prefix or their sentinels."""
        constants = [
            (cursor.enum_value, cursor.spelling)
            for cursor in self.types[enum].get_declaration().get_children()
            if not re.search(r"_(FORCE_INT|MASK)$", cursor.spelling)
        ]
        prefix = os.path.commonprefix([name for _, name in constants]).rpartition("_")[0]
        words: dict[int, str] = {}
        for value, name in constants:
            words.setdefault(value, name[len(prefix) + 1 :].lower())
        return {value: word for value, word in words.items() if word not in ("count", "size")}


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def leaves(struct: Any, path: str = "", bit_offset: int = 0) -> Iterator[tuple[str, int, Any]]:
    """Each member that is not a struct or union: its dotted path, bit offset and cursor."""
    for member in struct.get_fields():
        offset = bit_offset + member.get_field_offsetof()
        canonical = member.type.get_canonical()
        name = path + member.spelling
        if canonical.kind.name == "RECORD" and member.type.spelling not in rules.OPAQUE_TYPES:
            yield from leaves(canonical, f"{name}.", offset)
        else:
            yield name, offset, member


@dataclass
class Tables:
    """Everything to be written. Equal layouts and word lists are shared between releases."""

    words: dict[str, dict[int, str]] = field(default_factory=dict)
    fields: dict[tuple[str, ...], str] = field(default_factory=dict)
    layouts: dict[str, str] = field(default_factory=dict)
    kind_lists: dict[tuple[str, ...], str] = field(default_factory=dict)
    releases: list[str] = field(default_factory=list)

    def words_for(self, headers: Headers, enum: str, flag_prefix: str | None) -> str:
        words = headers.words(enum)
        name = snake_case(re.sub(r"^CU(pti_(Activity)?)?", "", enum))
        if flag_prefix is not None:
            # One enum holds the flags of all kinds, with values that repeat.
            name = f"{flag_prefix.lower()}_flag"
            prefix = f"CUPTI_ACTIVITY_FLAG_{flag_prefix}_"
            words = {
                cursor.enum_value: cursor.spelling.removeprefix(prefix).lower()
                for cursor in headers.types[enum].get_declaration().get_children()
                if cursor.spelling.startswith(prefix) and cursor.spelling not in rules.OTHER_FLAGS
            }
        self.words.setdefault(name, {}).update(words)
        return f".words = &{name}_words"

    def describe_type(
        self, headers: Headers, kind: rules.Kind, path: str, member: Any
    ) -> tuple[int, str, list[str]]:
        """A member's element size, its gt_type, and further initialisers."""
        canonical = member.type.get_canonical()
        size = canonical.get_size()
        enum = kind.enums.get(path, member.type.spelling if canonical.kind.name == "ENUM" else None)
        if path == "flags":
            return size, "FLAGS", [self.words_for(headers, "CUpti_ActivityFlag", kind.flag_prefix)]
        if enum:
            return size, "ENUM", [self.words_for(headers, enum, None)]
        if member.type.spelling in rules.OPAQUE_TYPES:
            return 1, "BYTES", [f".count = {size}"]
        if canonical.kind.name == "POINTER":
            target = canonical.get_pointee()
            if rules.RESERVED_POINTER.fullmatch(path):
                return size, "ADDRESS", []
            owned = headers.api_version >= kind.owned_since.get(path, 1 << 32)
            extra = [".owned = true"] if owned else []
            if target.kind.name in ("CHAR_S", "CHAR_U"):
                return size, "STRING", extra
            if path in rules.BLOBS:
                return size, "BLOB", [f".blob_size = {target.get_size()}", *extra]
            raise ValueError(f"{kind.family}.{path}: say in layout_rules.py what it points to")
        extra = []
        if canonical.kind.name == "CONSTANTARRAY":
            extra, canonical = [f".count = {canonical.element_count}"], canonical.element_type
        signed = canonical.kind.name in SIGNED or path in kind.signed
        number = "FLOAT" if canonical.kind.name in ("FLOAT", "DOUBLE") else "UINT"
        return canonical.get_size(), "INT" if signed else number, extra

    def describe_fields(self, headers: Headers, kind: rules.Kind, struct: str) -> Iterator[str]:
        for path, bit_offset, member in leaves(headers.types[struct]):
            is_pointer = member.type.get_canonical().kind.name == "POINTER"
            if path in rules.SKIPPED or (rules.PADDING.fullmatch(path) and not is_pointer):
                continue
            size, type_name, extra = self.describe_type(headers, kind, path, member)
            offset = bit_offset // 8
            if member.is_bitfield():
                offset -= offset % size
                extra += [f".shift = {bit_offset - offset * 8}"]
                extra += [f".bits = {member.get_bitfield_width()}"]
            name = rules.RENAMED.get(path) or snake_case(path.replace(".", "_"))
            yield ", ".join(
                [f'F("{name}", {offset}, {size}, {type_name}, {kind.role_of(path)})', *extra]
            )
            if path == "cbid":
                # The words come from the loaded library.
                yield f'F("name", {offset}, {size}, ENUM, NONE)'

    def add_layout(self, headers: Headers, name: str, kind: rules.Kind) -> str:
        struct = headers.newest_struct(kind.family)
        fields = tuple(self.describe_fields(headers, kind, struct))
        stem = snake_case(struct.removeprefix("CUpti_Activity"))
        fields_name = self.fields.setdefault(fields, f"{stem}_fields_{headers.api_version}")
        size = headers.types[struct].get_size()
        layout = f'"{name}", {size}, GT_CATEGORY_{kind.category}, GT_FIELDS({fields_name})'
        return self.layouts.setdefault(layout, f"{name}_{headers.api_version}")

    def add_release(self, release: cupti_wheels.Release) -> None:
        headers = Headers.parse(release)
        kinds = headers.words("CUpti_ActivityKind")
        del kinds[0]
        self.words.setdefault("kind", {}).update(kinds)
        entries = tuple(
            f"[{number}] = &{self.add_layout(headers, name, rules.KINDS[name])}"
            for number, name in sorted(kinds.items())
            if name in rules.KINDS
        )
        table = self.kind_lists.setdefault(entries, f"layouts_{headers.api_version}")
        cuda = release.version.rpartition(".")[0]
        self.releases.append(f'{{{headers.api_version}, "{cuda}", {table}, GT_COUNT({table})}}')

    def lines(self) -> Iterator[str]:
        def array(declaration: str, items: list[str]) -> str:
            return f"{declaration}[] = {{\n" + "".join(f"    {i},\n" for i in items) + "};\n"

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
        for fields, name in self.fields.items():
            yield array(f"static const struct gt_field {name}", [f"{{{f}}}" for f in fields])
        for layout, name in self.layouts.items():
            yield f"static const struct gt_layout {name} = {{{layout}}};"
        yield ""
        for entries, name in self.kind_lists.items():
            yield array(f"static const struct gt_layout *const {name}", list(entries))
        yield array("const struct gt_cupti_release gt_cupti_releases", self.releases).rstrip()
        yield "const size_t gt_cupti_release_count = GT_COUNT(gt_cupti_releases);"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=OUTPUT)
    output = parser.parse_args().output
    tables = Tables()
    for version in cupti_wheels.RUNTIME_FOR:
        tables.add_release(cupti_wheels.install(version))
    output.write_text("\n".join(tables.lines()) + "\n")


if __name__ == "__main__":
    main()
