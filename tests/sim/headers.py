"""The record structs of a CUPTI release, read without any of the layout generator's rules.

The header's comment on each kind names its struct, and the C compiler works out the offsets.
"""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

HIDDEN = re.compile(r"(.*\.)?(pad|padding|reserved)\d*|kind")


@dataclass(frozen=True)
class Kind:
    struct: str
    members: dict[str, str]  # the declared type, by dotted path; padding and `kind` are left out
    reserved_pointer: str | None


class Headers:
    def __init__(self, include: Path) -> None:
        self.raw = (include / "cupti_activity.h").read_text()
        command = ["cc", "-E", "-P", f"-I{include}", str(include / "cupti_activity.h")]
        text = subprocess.run(command, capture_output=True, check=True, text=True).stdout
        self.text = re.sub(r"__attribute__ *\(\((\w+ *(\(\d+\))?,? *)+\)\)", "", text)
        self.ends = {m[1]: m.start() for m in re.finditer(r"\} *(\w+);", self.text)}

    def body(self, name: str) -> str:
        start = self.text.rindex("typedef", 0, self.ends[name])
        return self.text[self.text.index("{", start) + 1 : self.ends[name]]

    def constants(self, enum: str) -> dict[str, int]:
        """Empty for a type that is no enum."""
        values: dict[str, int] = {}
        items = self.body(enum).split(",") if enum in self.ends else []
        value = -1
        for name, _, given in (item.strip().partition("=") for item in items if ";" not in item):
            if name:
                value = eval(given, {}, values) if given else value + 1
                values[name.strip()] = value
        return values

    def members(self, struct: str) -> dict[str, str]:
        scopes: list[dict[str, str]] = [{}]
        for declaration, mark in re.findall(r"(?<![^{;])([^{;]*)([{;])", self.body(struct)):
            if mark == "{":
                scopes.append({})
                continue
            parts = re.fullmatch(r"\s*(.*?)\s*(\w+)\s*(\[.*\]|:.*)?\s*", declaration, re.S)
            assert parts, declaration
            declared, name, suffix = parts[1], parts[2], parts[3] or ""
            inner = {}
            if declared == "}":
                inner = scopes.pop()
            elif declared.startswith("CUpti_") and declared in self.ends:
                inner = self.members(declared)
            # Bit fields have no offset, so what holds them counts as one member.
            if not inner or any(":" in text or text == "}" for text in inner.values()):
                scopes[-1][name] = declared + suffix
            else:
                scopes[-1] |= {f"{name}.{path}": text for path, text in inner.items()}
        return scopes[0]

    def kinds(self) -> dict[str, Kind]:
        """By name in lower case, without those that the header calls unsupported."""
        pattern = r"/\*\*((?:(?!\*/).)*)\*/\s*CUPTI_ACTIVITY_KIND_(\w+)\s*[=,]"
        kinds = {}
        for comment, name in re.findall(pattern, self.raw, re.S):
            if name in ("INVALID", "COUNT") or re.search(r"enum is[\s*]+unsupported", comment):
                continue
            # Some releases do not name one new kind's struct, or still name the old one of JIT.
            named = re.findall(r"CUpti_Activity\w+", comment)
            struct = named[0] if named else "CUpti_Activity" + name.title().replace("_", "")
            struct += "2" * (name == "JIT" and struct + "2" in self.ends)
            members = self.members(struct)
            hidden = [path for path in members if HIDDEN.fullmatch(path)]
            reserved = next((path for path in hidden if "*" in members[path]), None)
            shown = {path: text for path, text in members.items() if path not in hidden}
            kinds[name.lower()] = Kind(struct, shown, reserved)
        return kinds
