"""The report depends on the files alone."""

import contextlib
import os
import random
from concurrent.futures import ProcessPoolExecutor

import pytest
from harness import check_files, example_files, run_process, write
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import PROGRAMS

from tensortune.checker.engine import loader, pool
from tensortune.checker.engine.results import RuleResults
from tensortune.checker.engine.run import check

FILES = {f"{name}/{path}": text for name, files in PROGRAMS.items() for path, text in files.items()}
FILES |= {"broken.py": "x = = 1\ny = 2\n", "binary.py": b"\0"}


@pytest.fixture(scope="module")
def expected():
    return check_files(FILES, jobs=1)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(pool, "BYTES_PER_WORKER", 1000)
    monkeypatch.setattr(loader, "BATCH_BYTES", 1000)


@settings(max_examples=8)
@given(st.permutations(list(FILES)), st.integers())
def test_order_of_creating_and_listing_files(expected, order, seed):
    def scandir(path, real=os.scandir):
        with real(path) as listing:
            entries = list(listing)
        return contextlib.nullcontext(random.Random(seed).sample(entries, len(entries)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        assert check_files({name: FILES[name] for name in order}) == expected


def test_hash_seed(folder):
    write(FILES)
    arguments = ["check", "--level", "all", "--format", "json"]
    reports = {run_process(*arguments, env={"PYTHONHASHSEED": seed}).stdout for seed in "0123"}
    assert len(reports) == 1
    assert b"TT101" in reports.pop()


def test_rules_do_not_depend_on_each_other(expected):
    for code in {finding.code for finding in expected.findings}:
        alone = check_files(FILES, select=[code]).findings
        assert list(alone) == [finding for finding in expected.findings if finding.code == code]


def test_one_file_gets_the_findings_that_it_has_in_the_whole_report(folder):
    write(example_files())
    whole = check(["."]).findings
    for name in {finding.path for finding in whole}:
        assert list(check([name]).findings) == [each for each in whole if each.path == name]


@pytest.mark.parametrize("jobs", [2, 3])
def test_workers(expected, small_batches, monkeypatch, jobs):
    loaded, judged = [], []

    class Pool(ProcessPoolExecutor):
        def submit(self, *arguments):
            future = super().submit(*arguments)
            future.add_done_callback(lambda done: record(done.result()))
            return future

    def record(results):
        (judged if isinstance(results, RuleResults) else loaded).append(results)

    monkeypatch.setattr(pool, "ProcessPoolExecutor", Pool)
    assert check_files(FILES, jobs=jobs) == expected
    assert len(judged) > 1
    assert sum(map(len, loaded)) == sum(name.endswith(".py") for name in FILES)


def test_workers_that_die(expected, small_batches, monkeypatch):
    def dying_pool(count, **options):
        return ProcessPoolExecutor(count, initializer=os._exit, initargs=(1,))

    monkeypatch.setattr(pool, "ProcessPoolExecutor", dying_pool)
    assert check_files(FILES, jobs=2) == expected


@pytest.mark.parametrize("error", [PermissionError, NotImplementedError])
def test_system_without_worker_processes(expected, small_batches, monkeypatch, error):
    def no_pool(count, **options):
        raise error

    monkeypatch.setattr(pool, "ProcessPoolExecutor", no_pool)
    assert check_files(FILES, jobs=2) == expected
