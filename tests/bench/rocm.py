"""Size and CPU time of AMD capture, on the stand-in rocprofiler-sdk."""

import statistics

import zstandard
from support import rocm, sources

from bench import measure
from bench.measure import row, table, target

ROUNDS = 100


def play(work, script, **variables):
    work.trace.unlink(missing_ok=True)
    return measure.timed(
        work, rocm.PLAYER, script, GTRACE_LOG="warning", **rocm.AS_TOOL, **variables
    )


def size(work, process):
    raw = work.folder / "raw"
    play(work, rocm.write(work, rocm.script_of(process)), SIM_ROCM_RAW=raw)
    count = len(process["buffer_records"]["kernel_dispatch"])
    peer = len(zstandard.ZstdCompressor(level=1).compress(raw.read_bytes()))
    ours = work.trace.stat().st_size
    table("Dispatches", "Raw", "zstd -1", "gtrace", "Ratio")
    row(f"{count:,}", raw.stat().st_size // count, peer / count, ours / count, peer / ours)
    return target(f"at least 3x smaller than zstd -1: {peer / ours:.2f}x", peer >= 3 * ours)


def as_cuda(process):
    """The same dispatches as CUPTI's kernel records."""
    symbols = {symbol["kernel_id"]: symbol for symbol in process["kernel_symbols"]}
    for record in process["buffer_records"]["kernel_dispatch"]:
        info = record["dispatch_info"]
        block, items = info["workgroup_size"], info["grid_size"]
        yield {
            "kind": "concurrent_kernel",
            "name": symbols[info["kernel_id"]]["kernel_name"],
            "start": record["start_timestamp"],
            "end": record["end_timestamp"],
            "correlationId": record["correlation_id"]["internal"],
            "streamId": record["stream_id"]["handle"],
            "gridId": info["dispatch_id"],
            "staticSharedMemory": info["group_segment_size"],
            **{f"block{axis.upper()}": block[axis] for axis in "xyz"},
            **{f"grid{axis.upper()}": -(-items[axis] // block[axis]) for axis in "xyz"},
        }


def cpu(work, process):
    """The stand-in's share is the CPU time of a run in which the callbacks are empty."""
    count = ROUNDS * len(process["buffer_records"]["kernel_dispatch"])
    script = rocm.write(work, [*rocm.script_of(process), f"repeat {ROUNDS - 1}"])
    cuda_script = work.script(as_cuda(process))
    amd, cuda = [], []
    for _ in range(5):
        alone = play(work, script, SIM_ROCM_MUTE=1).cpu_seconds
        amd.append((play(work, script).cpu_seconds - alone) * 1e9 / count)
        assert work.info()["kinds"]["concurrent_kernel"] == count
        run = measure.capture(work, cuda_script, "--records", count)
        cuda.append(run.per_record(run.client_cpu_ns))
    ours, peer = statistics.median(amd), statistics.median(cuda)
    table("AMD, ns a record", "CUDA, ns a record", "Ratio")
    row(ours, peer, ours / peer)
    return target(f"at most 1.5x the CUDA path's CPU time: {ours / peer:.2f}x", ours <= 1.5 * peer)


def both(work):
    if not sources.data_folder():
        print("Skipped: GTRACE_TEST_DATA does not name the folder of published traces.")
        return []
    process = rocm.published()
    return [size(work, process), cpu(work, process)]


if __name__ == "__main__":
    measure.main({"rocm": both})
