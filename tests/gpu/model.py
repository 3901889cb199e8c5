"""A PyTorch program for tests/gpu/run: model.py train|launches [profile]. Prints JSON."""

import contextlib
import json
import sys
import tempfile
import time
from pathlib import Path

import torch

STEPS = 20
LAUNCHES = 50_000


def profiler():
    if sys.argv[2:] != ["profile"]:
        return contextlib.nullcontext()
    return torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])


def train():
    """Runs the measured steps between two spin kernels. Gives torch.profiler's kernels."""
    torch.manual_seed(0)
    model = torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(16, 256, 1024, device="cuda")

    def steps(count):
        for _ in range(count):
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()

    steps(STEPS)
    torch.cuda.synchronize()
    with profiler() as profile:
        torch.cuda._sleep(1000)
        steps(STEPS)
        torch.cuda._sleep(1000)
        torch.cuda.synchronize()
    if not profile:
        return []
    with tempfile.TemporaryDirectory() as folder:
        profile.export_chrome_trace(f"{folder}/trace.json")
        events = json.loads(Path(folder, "trace.json").read_text())["traceEvents"]
    return [
        {"name": event["name"], "start": event["ts"], "duration": event["dur"] * 1000}
        for event in events
        if event.get("cat") == "kernel"
    ]


def launches():
    """Nanoseconds per launch of a tiny kernel."""
    value = torch.zeros(1, device="cuda")
    with profiler():
        for count in (LAUNCHES // 10, LAUNCHES):
            began = time.perf_counter_ns()
            for _ in range(count):
                value.add_(1)
            torch.cuda.synchronize()
            took = time.perf_counter_ns() - began
    return took / LAUNCHES


print(json.dumps({"train": train, "launches": launches}[sys.argv[1]]()))
