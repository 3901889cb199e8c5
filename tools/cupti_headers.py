"""Reads a CUPTI release's headers, and applies layout_rules.py to the structs in them."""

import os.path
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import cupti_wheels
import layout_rules as rules
from clang import cindex

SIGNED = {"SCHAR", "CHAR_S", "SHORT", "INT", "LONG", "LONGLONG"}
SENTINEL = re.compile(r"_(FORCE_INT|MASK)$|ATTRIBUTE_MAX$")
FLAG_PREFIX = "CUPTI_ACTIVITY_FLAG_"
SELECTOR_VALUES = range(64)


@dataclass(frozen=True)
class Words:
    name: str
    items: tuple[tuple[int, str], ...]

    def value_of(self, word: str) -> int | None:
        return next((value for value, name in self.items if name == word), None)


@dataclass(frozen=True)
class Field:
    """A struct gt_field."""

    name: str
    offset: int
    size: int
    type: str
    role: str
    count: int = 0
    shift: int = 0
    bits: int = 0
    words: Words | None = None
    selector: int = 0
    selected_by: int = 0
    owned: bool = False
    blob_size: int = 0
    blob_rule: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True)
class Layout:
    struct: str
    size: int
    fields: tuple[Field, ...]
    views: tuple[rules.View, ...]  # by field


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


def declared_type(member: Any) -> tuple[str, int, int]:
    """A member's gt_type, element size and count, going by its declaration alone."""
    canonical, count = member.type.get_canonical(), 0
    if member.type.spelling in rules.OPAQUE_TYPES:
        return "BYTES", 1, canonical.get_size()
    if canonical.kind.name == "CONSTANTARRAY":
        canonical, count = canonical.element_type, canonical.element_count
    name = canonical.kind.name
    if name == "POINTER":
        is_text = canonical.get_pointee().kind.name in ("CHAR_S", "CHAR_U")
        return "STRING" if is_text else "BLOB", canonical.get_size(), count
    others = {"ENUM": "ENUM", "FLOAT": "FLOAT", "DOUBLE": "FLOAT"}
    return "INT" if name in SIGNED else others.get(name, "UINT"), canonical.get_size(), count


class Headers:
    """The typedefs of one release."""

    def __init__(self, release: cupti_wheels.Release) -> None:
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
        self.cuda = release.version.rpartition(".")[0]
        self.api_version: int = next(declarations[-1].get_children()).enum_value
        self.types: dict[str, Any] = {
            cursor.spelling: cursor.underlying_typedef_type.get_canonical()
            for cursor in declarations
            if cursor.kind.name == "TYPEDEF_DECL"
        }

    def struct_named(self, pattern: str) -> str:
        """CUPTI emits the highest-numbered struct of a family."""
        family = re.compile("CUpti_Activity" + pattern.replace("*", r"(\d*)") + "()")
        matches = [match for name in self.types if (match := family.fullmatch(name))]
        return max(matches, key=lambda match: int(match[1] or 0))[0]

    def constants(self, enum: str) -> dict[str, int]:
        cursors = self.types[enum].get_declaration().get_children()
        return {cursor.spelling: cursor.enum_value % (1 << 32) for cursor in cursors}

    def words(self, enum: str) -> Words:
        """An enum's names in lower case, without their shared prefix or their sentinels."""
        constants = {
            snake_case(name) if name.startswith("cuda") else name.lower(): value
            for name, value in self.constants(enum).items()
            if not SENTINEL.search(name)
        }
        prefix = os.path.commonprefix(list(constants)).rpartition("_")[0] + "_"
        words: dict[int, str] = {}
        for name, value in constants.items():
            words.setdefault(value, name.removeprefix(prefix).removeprefix("error_"))
        name = snake_case(re.sub(r"^CUpti_(Activity)?|_t$", "", enum).replace("CU", "cu_"))
        items = (item for item in words.items() if item[1] not in ("count", "size"))
        return Words(name, tuple(sorted(items)))

    def flag(self, constant: str) -> int:
        return self.constants("CUpti_ActivityFlag")[FLAG_PREFIX + constant]

    def flag_words(self, flags: dict[str, str], shift: int) -> Words:
        name = os.path.commonprefix(list(flags)).rpartition("_")[0].lower() + "_flag"
        return Words(
            name, tuple(sorted((self.flag(c) >> shift, word) for c, word in flags.items()))
        )

    def field(self, path: str, bit_offset: int, member: Any, view: rules.View) -> Field:
        declared, size, count = declared_type(member)
        offset = bit_offset // 8
        name = view.name or snake_case(member.spelling)
        field = Field(name, offset, size, view.type or declared, view.role or "NONE", count)
        if member.is_bitfield():
            offset -= offset % size
            bits = member.get_bitfield_width()
            field = replace(field, offset=offset, shift=bit_offset - offset * 8, bits=bits)
        if view.mask or view.is_beside_mask:
            mask = sum(map(self.flag, [view.mask] if view.mask else view.flags or ()))
            field = replace(field, shift=(mask & -mask).bit_length() - 1, bits=mask.bit_count())
        if view.flags:
            return replace(field, type="FLAGS", words=self.flag_words(view.flags, field.shift))
        if view.enum:
            return replace(field, type=view.type or "ENUM", words=self.words(view.enum))
        if member.type.spelling == "CUpti_ActivityFlag":
            return replace(field, type=view.type or "FLAGS")
        if declared == "ENUM":
            return replace(field, words=self.words(member.type.spelling))
        if declared == "BLOB" and rules.RESERVED_POINTER.fullmatch(path):
            return replace(field, type="ADDRESS", role="RESERVED")
        if field.type == "BLOB" and not view.blob:
            raise ValueError(f"{path}: say in layout_rules.py what it points to")
        is_pointer = field.type in ("STRING", "BLOB")
        return replace(field, owned=is_pointer and self.api_version >= view.owned_since)

    def with_blob(self, field: Field, blob: rules.Blob, by_path: dict[str, Field]) -> Field:
        rule = {"has_tail": int(blob.has_tail), "may_be_gone": int(blob.may_be_gone)}
        if blob.times:
            rule["count_offset"] = by_path[blob.times].offset
        if blob.only_if:
            case = by_path[blob.only_if[0]]
            rule["case_offset"] = case.offset
            rule["case_value"] = value_of(case, blob.only_if[1])
        size = blob.size if isinstance(blob.size, int) else self.types[blob.size].get_size()
        return replace(field, blob_size=size, blob_rule=tuple(i for i in rule.items() if i[1]))

    def layout(self, kind: rules.Kind) -> Layout:
        struct = self.struct_named(kind.struct)
        shown = [
            (path, view, self.field(path, bit_offset, member, view))
            for path, bit_offset, member in leaves(self.types[struct])
            if not rules.PADDING.fullmatch(member.spelling) or declared_type(member)[0] == "BLOB"
            for view in kind.views_of(path)
        ]
        by_path = {path: field for path, _, field in reversed(shown)}
        plain = [field for _, _, field in shown]
        fields = []
        for path, view, field in shown:
            if path in kind.lanes:
                field = replace(field, role="LANE")
            if view.blob and field.type == "BLOB":
                field = self.with_blob(field, view.blob, by_path)
            if condition := view.when or view.unless:
                selector = by_path[str(condition[0])]
                values = {value_of(selector, word) for word in condition[1:]}
                mask = sum(1 << v for v in SELECTOR_VALUES if (v in values) == bool(view.when))
                field = replace(field, selector=plain.index(selector) + 1, selected_by=mask)
            fields.append(field)
        views = tuple(view for _, view, _ in shown)
        return Layout(struct, self.types[struct].get_size(), tuple(fields), views)

    def layouts(self) -> dict[str, Layout]:
        """Every kind that this release's library can walk, by name."""
        return {
            name: self.layout(rules.KINDS[name])
            for number, name in self.words("CUpti_ActivityKind").items
            if number and self.api_version < rules.KINDS[name].gone_since
        }


def value_of(field: Field, word: str | int) -> int:
    if isinstance(word, int):
        return word
    value = field.words.value_of(word) if field.words else None
    if value is None:
        raise ValueError(f"{field.name} has no word {word}")
    return value
