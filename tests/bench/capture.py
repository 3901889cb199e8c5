"""Size, CPU time, throughput and memory of capture, on the simulator."""

import statistics

from bench import measure
from bench.measure import capture, row, table, target


def size(work):
    ratios, ours_by_name, paced_by_name = {}, {}, {}
    table("Workload", "Records", "Raw", "Baseline", "gtrace", "Ratio", "gtrace, paced")
    for name, path in measure.scripts(work).items():
        base, ours = capture(work, path, baseline=True), capture(work, path)
        paced = capture(work, path, "--rate", 10_000)
        ratios[name] = base.file_bytes / ours.file_bytes
        ours_by_name[name] = ours.per_record(ours.file_bytes)
        paced_by_name[name] = paced.per_record(paced.file_bytes)
        row(
            name,
            f"{ours.ledger['emitted']:,}",
            round(ours.per_record(ours.ledger["raw_bytes"])),
            base.per_record(base.file_bytes),
            ours_by_name[name],
            ratios[name],
            paced_by_name[name],
        )
    mean, worst = measure.published_mean(ratios), max(paced_by_name.values())
    verdicts = [
        target(f"at least 3.5x smaller than the baseline: {mean:.2f}x", mean >= 3.5),
        target(f"paced, at most 4.5 bytes a record: {worst:.2f} at worst", worst <= 4.5),
    ]
    if gpt := ours_by_name.get("gpt_forward"):
        verdicts.append(target(f"gpt_forward at most 3.0 bytes a record: {gpt:.2f}", gpt <= 3.0))
    return verdicts


def cpu(work):
    ratios = {}
    table("Workload", "Baseline, ns", "gtrace, ns", "Share")
    for name, path in measure.scripts(work).items():
        costs = {True: [], False: []}
        for baseline in (True, False) * 3:
            run = capture(work, path, "--records", 10_000_000, baseline=baseline)
            costs[baseline].append(run.per_record(run.client_cpu_ns))
        base, ours = statistics.median(costs[True]), statistics.median(costs[False])
        ratios[name] = ours / base
        row(name, f"{base:.1f}", f"{ours:.1f}", ratios[name])
    fixed = [capture(work, path, "--records", 2, baseline=b).client_cpu_ns for b in (True, False)]
    print(f"start and exit: baseline {fixed[0] / 1e6:.1f} ms, gtrace {fixed[1] / 1e6:.1f} ms")
    mean = measure.published_mean(ratios)
    return [target(f"at most half the baseline's CPU time: {mean:.2f}", mean <= 0.5)]


def heaviest(work):
    scripts = measure.scripts(work)
    return scripts.get("gpt_forward", scripts["generated"])


def throughput(work):
    # Not calm: a calm simulator would slow the program down rather than let buffers pile up.
    run = capture(work, heaviest(work), "--rate", 5_000_000, "--records", 50_000_000, SIM_CALM=0)
    info = work.info()
    text = f"{info['records']:,} records in {run.seconds:.2f} s, {info['lost']} lost"
    kept_up = info["records"] == 50_000_000 and not info["stalls"] and run.seconds < 10.5
    return [target(f"5M records/s for 10 s: {text}, {info['stalls']} waits", kept_up)]


def memory(work):
    path, peaks = heaviest(work), []
    table("Seconds at 1M records/s", "Peak resident, MiB")
    for seconds in (3, 30):
        run = capture(work, path, "--rate", 10**6, "--records", seconds * 10**6, SIM_CALM=0)
        peaks.append(run.ledger["peak_resident_bytes"] / 2**20)
        row(seconds, peaks[-1])
    return [target(f"the whole process under 64 MiB: {max(peaks):.1f}", max(peaks) < 64)]


if __name__ == "__main__":
    measure.main({"size": size, "cpu": cpu, "throughput": throughput, "memory": memory})
