"""What a launch costs under gtrace and its peers. These print tables, and judge nothing."""

import statistics


def print_overhead(host, program, command, runs, more_clients=()):
    gtrace = {"CUDA_INJECTION64_PATH": host.library, "GTRACE_OUTPUT": host.keep / "overhead.gtrace"}
    clients = [
        ("untraced", [], {}),
        ("do-nothing CUPTI client", [], {"CUDA_INJECTION64_PATH": host.null_client}),
        ("gtrace", [], gtrace),
        *more_clients,
    ]
    times = {name: [] for name, _, _ in clients}
    for name, arguments, variables in clients * runs:
        times[name].append(float(host.run(command + arguments, **variables).stdout))
        if variables is gtrace:
            gtrace["GTRACE_OUTPUT"].unlink()  # fails if nothing was traced
    print(f"| {program} | ns per launch | added |\n|---|---|---|")
    for name, samples in times.items():
        median = statistics.median(samples)
        print(f"| {name} | {median:.0f} | {median - statistics.median(times['untraced']):+.0f} |")


def check_overhead(host):
    print_overhead(host, "CUDA C, empty kernel", host.cuda_program("launches"), 5)


def check_pytorch_overhead(host):
    profiled = [("torch.profiler", ["profile"], {})]
    print_overhead(host, "PyTorch, add_", host.torch_program("launches"), 3, profiled)
