"""The parts of tests/gpu that can be tried on the simulator."""

from support import harness

COMMAND = [harness.ROOT / "tests" / "gpu" / "run", "--build", harness.BUILD, "--keep", "."]


def test_it_passes_a_right_trace_and_keeps_it(work, unsanitized):
    ran = work.run(*COMMAND, "--only", "sample")
    assert ran.stdout.endswith("1 passed, 0 failed, 0 skipped\n")
    assert "on gtrace simulator" in ran.stdout and work.traces() == ["sample.gtrace"]


def test_it_fails_a_trace_that_lacks_kernels(work, unsanitized):
    ran = work.run(*COMMAND, "--only", "sample", status=1, GTRACE_KINDS="-concurrent_kernel")
    assert "kernels: got 0, expected 2000" in ran.stdout


def test_a_warning_fails_a_check_of_its_own(work, unsanitized):
    ran = work.run(*COMMAND, "--only", "sample", "no_remarks", status=1, SIM_REFUSE_KIND=2)
    assert "refuses" in ran.stdout and ran.stdout.endswith("1 passed, 1 failed, 0 skipped\n")


def test_it_stops_at_once_if_nothing_can_be_captured(work, unsanitized):
    ran = work.run(*COMMAND, status=1, SIM_INIT_ERROR=39)
    assert "another profiler" in ran.stdout and "==" not in ran.stdout


def test_the_do_nothing_client_takes_the_records(work, unsanitized):
    client = harness.BUILD / "tests" / "gpu" / "libnullclient.so"
    work.run(harness.SAMPLE, CUDA_INJECTION64_PATH=client)
    assert work.ledger()["delivered"]["concurrent_kernel"] == 2000 and work.traces() == []
