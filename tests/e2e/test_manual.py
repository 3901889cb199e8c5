"""--help, --version, the man pages and bash completion."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support.harness import BUILD, GTDECODE, GTRACE, LIBRARY, ROOT

MADE = BUILD / "tools" / "package"
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
SUBCOMMANDS = re.findall(r"gt_command_(\w+)\(", (ROOT / "tools" / "commands.h").read_text())
COMMANDS = {"gtdecode": [GTDECODE]} | {f"gtrace {name}": [GTRACE, name] for name in SUBCOMMANDS}
WITH_GTRACE = COMMANDS | {"gtrace": [GTRACE]}


def options_of(work, name):
    """From --usage, which the manual is not made from."""
    usage = work.run(*COMMANDS[name], "--usage").stdout
    return set(re.findall(r"\[(--[a-z][\w-]*)", usage))


def type_in_bash(work, lines, first=""):
    """Types into a real bash, and returns what each line has become."""
    keys = f"{first}\nsource {shlex.quote(str(MADE / 'completions' / 'gtrace'))}\n"
    keys += "".join(f"{line}\x01echo '\x05'\n" for line in lines)  # Ctrl-A and Ctrl-E
    variables = {"HOME": work.folder, "INPUTRC": "/dev/null", "TERM": "dumb"}
    popen = {"stdin": subprocess.PIPE, "start_new_session": True}
    with work.start("bash", "--norc", "-i", popen=popen, **variables) as bash:
        return bash.communicate(keys, timeout=120)[0].splitlines()


@pytest.mark.parametrize("name", WITH_GTRACE)
def test_version_and_examples(work, name):
    version = re.search(r" version: '(.*)'", (ROOT / "meson.build").read_text())[1]
    assert work.run(*WITH_GTRACE[name], "--version").stdout == f"gtrace {version}\n"
    usage = work.run(*WITH_GTRACE[name], "--help").stdout
    examples = re.search(r"\nExamples?:\n((?:  .*\n)+)", usage)[1]
    own = re.findall(rf"(?<![(\w]){name}(.*?)(?: -- .*| [|>] .*)?$", examples, re.M)
    assert own
    for folder in re.findall(r" (\w+)/\s", examples):
        (work.folder / folder).mkdir(exist_ok=True)
    for arguments in own if name != "gtrace" else []:
        # Stops after the example's options have been accepted.
        assert work.run(*COMMANDS[name], *shlex.split(arguments), "--help").stdout == usage


def test_help_for_a_command(work):
    assert work.run(GTRACE, "help", "diff").stdout == work.run(GTRACE, "diff", "--help").stdout
    assert "'dif' is not a command" in work.run(GTRACE, "help", "dif", status=2).stderr


def test_the_library_path(work):
    assert work.run(GTRACE, "--library-path").stdout == f"{LIBRARY}\n"
    work.run("install", "-D", GTRACE, "bin/gtrace")
    ran = work.run("bin/gtrace", "--library-path", status=2)
    assert ran.stdout == "" and "cannot find libgtinject.so" in ran.stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_a_man_page_has_every_option(work, unsanitized, name):
    page = MADE / "man1" / f"{name.replace(' ', '-')}.1"
    text = re.sub(".\b", "", work.run("mandoc", "-Wwarning", "-Tascii", page).stdout)
    listed = text[text.index("\nOPTIONS\n") : text.index("\nEXAMPLES\n")]
    assert set(re.findall(r"^ {5,7}(?:-., )?(--[\w-]+)", listed, re.M)) == options_of(work, name)


def test_the_main_page_leads_to_the_others(work, unsanitized):
    text = work.run("mandoc", "-Wwarning", "-Tascii", MADE / "man1" / "gtrace.1").stdout
    cited = re.findall(r"([\w-]+)\(1\)", re.sub(".\b", "", text).split("SEE ALSO")[1])
    assert set(cited) - {"GTRACE"} == {name.replace(" ", "-") for name in COMMANDS}


def test_every_option_completes(work, unsanitized):
    # Escape and * puts in every match.
    lines = type_in_bash(work, [f"{name} --\x1b*" for name in COMMANDS])
    for name, line in zip(COMMANDS, lines, strict=True):
        assert set(line.removeprefix(name).split()) == options_of(work, name)


@pytest.mark.parametrize("with_package", [False, True])
def test_completion(work, unsanitized, with_package):
    if with_package and not BASH_COMPLETION.exists():
        pytest.skip("needs the bash-completion package")
    (work.folder / "my run.gtrace").touch()
    expected = {
        "gtrace rep": "gtrace report ",
        "gtrace help bas": "gtrace help baseline ",
        "gtrace --lib": "gtrace --library-path ",
        "gtrace report --format ma": "gtrace report --format markdown ",
        "gtrace report --report=stra": "gtrace report --report=stra",
        "gtrace report --report=adv": "gtrace report --report=advice ",
        "gtrace report -r sha": "gtrace report -r shapes ",
        "gtrace report --limit my": "gtrace report --limit my",
        "gtrace report -f csv my": r"gtrace report -f csv my\ run.gtrace ",
        "gtrace diff --budget=my": r"gtrace diff --budget=my\ run.gtrace ",
        "gtdecode --format=j": "gtdecode --format=jsonl ",
        "gtrace record --overflow=d": "gtrace record --overflow=drop ",
        "gtrace record -o out --log off --no-pre": "gtrace record -o out --log off --no-preload ",
        "gtrace record --log=off --stacks sha256s": "gtrace record --log=off --stacks sha256sum ",
        "gtrace record -- sha256s": "gtrace record -- sha256sum ",
        "gtrace record -- ./app --no-pre": "gtrace record -- ./app --no-pre",
        "gtrace record ./app my": r"gtrace record ./app my\ run.gtrace ",
    }
    first = f"source {BASH_COMPLETION}" if with_package else ""
    assert type_in_bash(work, [f"{line}\t" for line in expected], first) == [*expected.values()]
