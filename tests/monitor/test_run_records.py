"""What the probes write is what the command reads, in bounded space."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensortune.core.durations import duration
from tensortune.monitor.events import build_report
from tensortune.monitor.records import read_records
from tensortune.monitor.startup.tensortune_probes import hooks, layout, writer

PLACE = ("/project/train.py", 7)


def new_recorder(folder):
    recorder = writer.Recorder()
    recorder.folder = str(folder)
    return recorder


def events_in(folder):
    return build_report(read_records(folder, 0.0), ["train.py"], 0, 100.0).events


def trace_often(folder, start):
    """Record four traces of a second each, in a process of its own."""
    site = new_recorder(folder).site("retrace", "torch_jit", PLACE)
    for n in range(4):
        for name in ("calls", "renewed" if n else "first"):
            site[name].add(start + n, start + n + 1)


@given(st.lists(st.tuples(st.floats(0, 1e4), st.floats(0, 1e4)), min_size=1, max_size=60))
def test_timeline_loses_nothing_as_it_coarsens(tmp_path_factory, spans):
    folder, now = tmp_path_factory.mktemp("records"), 0.0
    counter = new_recorder(folder).site("step", "steps", PLACE)["calls"]
    for gap, length in spans:
        counter.add(now + gap, now := now + gap + length)
    [site] = read_records(folder, 0.0).sites
    calls = site.counters["calls"]
    assert calls.count == sum(time_bin.count for time_bin in calls.bins) == len(spans)
    assert calls.seconds == pytest.approx(sum(length for _, length in spans), abs=1e-6)
    assert sum(m.seconds for m in calls.bins) == pytest.approx(now - spans[0][0], abs=1e-6)
    assert [m.time for m in calls.bins] == sorted(m.time for m in calls.bins)


def test_records_do_not_grow_with_the_steps(tmp_path):
    site, sizes = new_recorder(tmp_path).site("step", "steps", PLACE), []
    for start in (0, 20_000):
        for step in range(start, start + 20_000):
            site["calls"].add(step, step + 0.5)
            site.note("value", step)
        sizes.append(sum(path.stat().st_size for path in tmp_path.iterdir()))
    assert sizes[0] == sizes[1]


def test_threads_that_wait_side_by_side_lose_the_time_once(tmp_path):
    counter = new_recorder(tmp_path).site("input-wait", "torch_data", PLACE)["blocked"]
    counter.add(0.0, 2.0)
    counter.add(1.0, 3.0)
    assert counter.numbers[layout.SECONDS] == 3.0


@pytest.mark.parametrize(("start", "seconds"), [(0, 3.0), (2, 4.5), (10, 6.0)])
def test_processes_that_lose_time_side_by_side_lose_it_once(tmp_path, start, seconds):
    trace_often(tmp_path, 0)
    trace_often(tmp_path, start)
    [event] = events_in(tmp_path)
    assert (event.count, event.seconds) == (8, seconds)


def test_entry_cut_short_leaves_the_rest_readable(tmp_path):
    trace_often(tmp_path, 0)
    [journal] = tmp_path.glob("*.journal")
    damage = b'{"site": 1, "ki{"library": "torch"}\n{"site": 1, "fact": "name", "value": "f"}\n'
    journal.write_bytes(damage + journal.read_bytes())
    report = build_report(read_records(tmp_path, 0.0), ["train.py"], 0, 100.0)
    assert [event.count for event in report.events] == [4]
    assert sum("could not be written" in gap.reason for gap in report.not_measured) == 1


def test_only_declared_names_are_read(tmp_path):
    site = new_recorder(tmp_path).site("step", "steps", PLACE)
    site["cals"].add(0.0, 1.0)
    site.note("nmae", "f")
    records = read_records(tmp_path, 0.0)
    assert len(records.not_measured) == 2
    assert records.sites[0].counters["calls"].count == 0
    with pytest.raises(KeyError):
        records.sites[0].counters["cals"]
    with pytest.raises(KeyError):
        records.sites[0].facts["nmae"]


def test_process_killed_within_a_line(tmp_path):
    trace_often(tmp_path, 0)
    [journal] = tmp_path.glob("*.journal")
    journal.write_bytes(journal.read_bytes() + b'{"site": 0, "fa')
    assert [event.count for event in events_in(tmp_path)] == [4]


def fail_before(probe, args, kwargs):
    raise KeyError("moved")
    yield


def fail_after(probe, args, kwargs):
    yield
    raise KeyError("moved")


@pytest.mark.parametrize("hook", [fail_before, fail_after])
@pytest.mark.parametrize("has_folder", [True, False])
def test_failing_hook_leaves_the_call_alone(tmp_path, monkeypatch, hook, has_folder):
    class Library:
        def divide(self, by):
            return 6 / by

    monkeypatch.setattr(hooks, "recorder", new_recorder(tmp_path / ("" if has_folder else "gone")))
    hooks.Probe("tf_data", "input-wait", "tensorflow", "9").wrap(Library, "divide", hook)
    assert [Library().divide(by=2), Library().divide(3)] == [3, 2]
    with pytest.raises(ZeroDivisionError) as raised:
        Library().divide(0)
    assert [entry.name for entry in raised.traceback[1:]] == ["divide"]
    reason = "The probe for tensorflow 9 stopped early (KeyError: 'moved')"
    assert [gap.reason for gap in read_records(tmp_path, 0).not_measured] == [reason] * has_folder


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (0.00012, "0.12 ms"),
        (0.00999, "10 ms"),
        (0.9999, "1.0 s"),
        (42.4, "42 s"),
        (119.7, "2 min 0 s"),
        (3599, "1 h 0 min"),
        (9000, "2 h 30 min"),
    ],
)
def test_duration(seconds, text):
    assert duration(seconds) == text
