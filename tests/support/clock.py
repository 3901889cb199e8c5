"""Runs a program on the stepped clock (tests/e2e/stepped_clock.c), and reads its log."""

from dataclasses import dataclass

from support import harness


@dataclass
class Moment:
    event: str
    time: int
    trace_bytes: int
    cpu_ns: int


@dataclass
class Cost:
    waited_ms: float
    cpu_ms: float


def stepped(step_ms, kill_ms=None):
    library = harness.BUILD / "tests" / "e2e" / "libstepped-clock.so"
    return {"LD_PRELOAD": library, "CLOCK_STEP_US": step_ms * 1000, "CLOCK_KILL_MS": kill_ms}


def moments(work):
    lines = (line.split() for line in (work.folder / "clock.log").read_text().splitlines())
    return [Moment(event, *map(int, numbers)) for event, *numbers in lines]


def cost_of_exit(work):
    began, ended = (m for m in moments(work) if m.event in ("exit", "end"))
    return Cost((ended.time - began.time) / 1e6, (ended.cpu_ns - began.cpu_ns) / 1e6)


def worst_kills(work):
    """For the moment before each write, and the last: the time, and what a kill would leave."""
    steps, whole = moments(work), work.trace.read_bytes()
    for moment, following in zip(steps, [*steps[1:], None], strict=True):
        if not following or following.trace_bytes > moment.trace_bytes:
            left = work.folder / "killed.gtrace"
            left.write_bytes(whole[: moment.trace_bytes])
            yield moment.time, left
