"""The benchmark of everything runs, and its verdicts can go either way."""

import pytest
from bench import everything, features
from bench.features import Cost


def test_every_feature_and_shape_runs(tmp_path, unsanitized):
    jobs = {shape: features.Job(tmp_path, shape, 1000) for shape in features.shapes()}
    for job in jobs.values():
        assert job.trace()[1] >= job.records
    for group in features.groups().values():
        for feature in group.values():
            if features.has_shape(feature, "ordinary"):
                assert feature(jobs["ordinary"]).records


def timing(feature, shape="ordinary", ns=100, growth=1, peak=10):
    costs = [Cost(0.001, 1000), Cost(ns / growth / 10**4, 10**5), Cost(ns / 1000, 10**6, peak)]
    return everything.Timing("group", feature, shape, costs)


@pytest.mark.parametrize(
    ("odd", "verdicts"),
    [
        (timing("d", ns=900, growth=1.9, peak=255), [True, True, True]),
        (timing("d", growth=2.1), [False, True, True]),
        (timing("d", ns=1100), [True, False, True]),
        (timing("a", "other", ns=1100), [True, False, True]),
        (timing("d", peak=256), [True, True, False]),
    ],
)
def test_verdicts(odd, verdicts):
    assert everything.judge_timings([*map(timing, "abc"), odd]) == verdicts
