"""Writes the man pages and the bash completion from the built commands' own help."""

import argparse
import os
import re
import shlex
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from command_help import Command, Option, read_help

PATH_VALUE = re.compile(r"FILE|FOLDER|OUT|RUN")
COMPLETION = Path(__file__).with_name("completion.bash")


def roff(text: str) -> str:
    for plain, escaped in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("~", r"\(ti")):
        text = text.replace(plain, escaped)
    text = re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text)
    return r"\&" + text if text.startswith(".") else text


def page_name(command: Command) -> str:
    return command.name.replace(" ", "-")


def option_lines(options: list[Option]) -> Iterator[str]:
    yield ".SH OPTIONS"
    group = None
    for option in sorted(options, key=lambda option: option.group is not None):
        if option.group and option.group != group:
            yield f".SS {roff(option.group)}"
        group = option.group
        flags = ", ".join(f"`{flag}`" for flag in (option.short, option.long) if flag)
        value = rf"=\fI{roff(option.value)}\fR" if option.value else ""
        yield from (".TP", roff(flags) + value, roff(option.about))


def section_lines(lines: list[str]) -> Iterator[str]:
    """For a paragraph that starts with a heading and a colon."""
    heading, _, rest = lines[0].partition(":")
    is_example = heading.startswith("Example")
    yield f".SH {'EXAMPLES' if is_example else heading.upper()}"
    if rest:
        yield from map(roff, [rest.strip(), *lines[1:]])
    elif is_example:
        yield from (".EX", *(roff(line.strip()) for line in lines[1:]), ".EE")
    else:
        for name, about in (line.split(maxsplit=1) for line in lines[1:]):
            yield from (".TP", roff(f"`{name}`"), roff(about))


def page_lines(command: Command, summary: str, see_also: list[Command]) -> Iterator[str]:
    name = page_name(command)
    version = command.ask("--version").stdout.strip()
    built = time.gmtime(float(os.environ.get("SOURCE_DATE_EPOCH", time.time())))
    yield f'.TH {name.upper()} 1 {time.strftime("%Y-%m-%d", built)} "{version}" "gtrace manual"'
    yield from (".nh", ".ad l", ".SH NAME", rf"{name} \- {roff(summary)}", ".SH SYNOPSIS")
    yield "\n.br\n".join(roff(f"`{command.name}` {usage}") for usage in command.usages)
    yield from (".SH DESCRIPTION", roff(command.about))
    sections = [lines for lines in command.paragraphs if re.match(r"[A-Z]\w*( \w+)?:", lines[0])]
    for lines in command.paragraphs:
        if lines not in sections:
            yield from (".PP", *map(roff, lines))
    yield from option_lines(command.options)
    for lines in sections:
        yield from section_lines(lines)
    yield ".SH SEE ALSO"
    yield ",\n".join(roff(f"`{page_name(other)}`(1)") for other in see_also)


def write_pages(folder: Path, gtrace: Command, others: list[Command]) -> None:
    summaries = {f"gtrace {name}": about for name, about in gtrace.listed("Commands:").items()}
    for command in [gtrace, *others]:
        summary = summaries.get(command.name) or command.about.split(". ")[0].rstrip(".")
        lines = page_lines(command, summary, others if command is gtrace else [gtrace])
        (folder / f"{page_name(command)}.1").write_text("\n".join(lines) + "\n")


def completion_facts(command: Command) -> Iterator[tuple[str, str]]:
    """The table's rows, as completion.bash describes them."""
    yield command.name, " ".join(option.long for option in command.options)
    if subcommands := command.listed("Commands:"):
        yield f"{command.name} COMMAND", " ".join(subcommands)
    for option in command.options:
        if option.value:
            values = " ".join(command.choices(option))
            for flag in filter(None, (option.short, option.long)):
                yield f"{command.name} {flag}", "/" if PATH_VALUE.search(option.value) else values


def write_completions(folder: Path, commands: list[Command]) -> None:
    facts = (fact for command in commands for fact in completion_facts(command))
    rows = "".join(f"    [{shlex.quote(key)}]={shlex.quote(value)}\n" for key, value in facts)
    script = f"declare -gA _gtrace_table=(\n{rows})\n\n{COMPLETION.read_text()}"
    for name in ("gtrace", "gtdecode"):
        (folder / name).write_text(script)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("gtrace", "gtdecode", "pages", "completions"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    gtrace = read_help(str(arguments.gtrace))
    others = [read_help(str(arguments.gtrace), name) for name in gtrace.listed("Commands:")]
    others.append(read_help(str(arguments.gtdecode)))
    for folder in (arguments.pages, arguments.completions):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    write_pages(arguments.pages, gtrace, others)
    write_completions(arguments.completions, [gtrace, *others])


if __name__ == "__main__":
    main()
