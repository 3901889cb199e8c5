"""Learns what a built command accepts by asking it, so that the manual cannot drift from it."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

# Has argp put each option and paragraph on one line, with two spaces or more before a description.
ENVIRONMENT = {"ARGP_HELP_FMT": "rmargin=10000,opt-doc-col=80,no-dup-args-note", "LC_ALL": "C"}
OPTION = re.compile(r" +(?:(-.), )?(--[\w-]+)(?:=(\S+))?  +(.*)")


@dataclass
class Option:
    short: str | None
    long: str
    value: str | None
    about: str
    group: str | None


@dataclass
class Command:
    words: list[str]
    usages: list[str] = field(default_factory=list)
    about: str = ""
    options: list[Option] = field(default_factory=list)
    paragraphs: list[list[str]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return " ".join([Path(self.words[0]).name, *self.words[1:]])

    def ask(self, *arguments: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        command = [*self.words, *arguments]
        return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=check)

    def listed(self, heading: str) -> dict[str, str]:
        """The names and descriptions under a heading such as "Commands:"."""
        rows = [row for lines in self.paragraphs if lines[0] == heading for row in lines[1:]]
        return dict(row.split(maxsplit=1) for row in rows)

    def choices(self, option: Option) -> list[str]:
        """The words that an option takes, which the command lists when it is given another."""
        if option.value and "|" in option.value:
            return [word for word in option.value.split("|") if word.islower()]
        refusal = self.ask(f"{option.long}=?", "--help", check=False).stderr
        listed = re.search(r"must be one of: (.*)", refusal)
        return listed[1].split(", ") if listed else []


def add_options(command: Command, lines: list[str]) -> None:
    group = None if OPTION.match(lines[0]) else lines.pop(0).strip().rstrip(":")
    for line in lines:
        if not (match := OPTION.match(line)):
            raise SystemExit(f"{command.name} --help: expected an option, not {line!r}")
        command.options.append(Option(match[1], match[2], match[3], match[4], group))


def read_help(*words: str) -> Command:
    command = Command(list(words))
    head, *blocks = (block.splitlines() for block in command.ask("--help").stdout.split("\n\n"))
    while usage := re.match(r"(?:Usage:|  or:) +(.*)", head[0]):
        command.usages.append(usage[1].removeprefix(command.name).strip())
        head.pop(0)
    command.about = " ".join(head)
    for lines in filter(None, blocks):
        if any(OPTION.match(line) for line in lines):
            add_options(command, lines)
        else:
            command.paragraphs.append(lines)
    return command
