"""Ctrl-C, exceptions and a lack of memory end a call cleanly, and leave the model as it was."""

import _thread
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal, assert_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

import lowdim
from every_estimator import (
    every_estimator,
    fitted,
    inputs,
    outcome,
    sheet,
    stopping_early,
    unfitted,
)
from lowdim import _core
from lowdim._runtime.context import _ProgressBar

pytestmark = stopping_early


def blob(n_rows, n_columns):
    return np.random.default_rng(0).standard_normal((n_rows, n_columns), np.float32)


@contextmanager
def ticking(on_tick):
    """Call `on_tick` with this thread's CPU time whenever Python can handle a signal."""
    start, done = time.thread_time(), threading.Event()

    def tick():
        while not done.wait(0.02):
            _thread.interrupt_main()

    previous = signal.signal(signal.SIGINT, lambda *_: on_tick(time.thread_time() - start))
    (clock := threading.Thread(target=tick)).start()
    try:
        yield
        on_tick(time.thread_time() - start)
    finally:
        done.set()
        clock.join()
        signal.signal(signal.SIGINT, previous)


def fit_of(name, make_rows, **parameters):
    return lambda: unfitted(name, n_jobs=1, **parameters).fit(make_rows())


LONG_CALLS = {
    "nndp on all pairs": fit_of("nndp", lambda: blob(8000, 50), solver="lbfgs"),
    "nndp in batches": fit_of("nndp-batches", lambda: blob(50_000, 100), max_iter="auto"),
    "geodesics": fit_of("nndp-geodesic", lambda: sheet(2000)),
    "tree, weights and factors": fit_of("affine-lle", lambda: sheet(80_000), n_landmarks=None),
    "tiles and iterations": fit_of("affine-lle", lambda: blob(8000, 40), n_landmarks=None),
    "centroids": fit_of("affine-lle", lambda: sheet(200_000), n_landmarks=5000),
    "ltsa": fit_of("ltsa", lambda: sheet(30_000), n_landmarks=None),
    "isomap": fit_of("isomap", lambda: sheet(2500), n_landmarks=None),
    "laplacian": fit_of("laplacian", lambda: sheet(80_000)),
    "a table": fit_of("nndp-precomputed", lambda: inputs("nndp-precomputed", 2500)[0]),
    "neighbour map": fit_of("neighbor-map", lambda: blob(40_000, 10)),
    "cells of noise": lambda: lowdim.NeighborIndex(exact=False, n_jobs=1).fit(blob(40_000, 40)),
    "sparse search": lambda: lowdim.nearest_neighbors(
        sparse.random(20_000, 2000, 0.01, "csr", None, np.random.default_rng(0)), 10, n_jobs=1
    ),
    "pcoa": fit_of("pcoa", lambda: blob(9000, 100)),
    "non-metric": fit_of("nonmetric", lambda: blob(4000, 10)),
    "placing by a network": lambda: fitted("nndp").transform(blob(2_000_000, 4)),
    "placing by neighbours": lambda: fitted("affine-lle").transform(sheet(300_000)),
    "metrics": lambda: lowdim.metrics.trustworthiness(blob(8000, 50), blob(8000, 2), n_jobs=1),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("call", LONG_CALLS.values(), ids=LONG_CALLS)
@pytest.mark.slow
def test_signals_are_handled_throughout(call):
    """In CPU time, which a busy machine does not stretch."""
    ticks = [0.0]
    with ticking(ticks.append):
        call()
    assert np.diff(ticks).max() < 0.5


@pytest.fixture
def in_the_foreground():
    """A shell starts its background jobs with Ctrl-C ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def interrupted(model, X, monkeypatch, head_start):
    """Whether Ctrl-C ended the fit, whose context is `head_start` seconds old when it begins."""

    def press_ctrl_c(bar, stage, done, total):
        # Only the core calls this, so it is in a stage, with its workers running.
        signal.raise_signal(signal.SIGINT)

    def aged_context(*arguments, make=_core.Context):
        context = make(*arguments)
        time.sleep(head_start)
        return context

    with monkeypatch.context() as patch:
        patch.setattr(_ProgressBar, "show", press_ctrl_c)
        patch.setattr(_core, "Context", aged_context)
        patch.setattr(model, "verbose", True)
        try:
            model.fit(X)
        except KeyboardInterrupt:
            return True
    return False


@every_estimator
@pytest.mark.usefixtures("in_the_foreground")
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.slow
def test_ctrl_c_keeps_the_old_fit_and_allows_a_new_one(name, n_jobs, monkeypatch):
    X, new = inputs(name)
    model = unfitted(name, n_jobs=n_jobs).fit(X)
    n_threads = psutil.Process().num_threads()
    many = sheet(8000 if name == "nonmetric" else 300_000)
    if name.endswith("precomputed"):  # Without structure, which would end the fit early.
        many = np.random.default_rng(0).uniform(1, 2, 2500 * 2499 // 2)
    # The core first looks for signals after 50 ms, and a fast machine may be done by then.
    if not interrupted(model, many, monkeypatch, head_start=0):
        assert interrupted(model.fit(X), many, monkeypatch, head_start=0.1)
    assert psutil.Process().num_threads() <= n_threads
    assert_array_equal(model.transform(new), fitted(name).transform(new))
    assert_array_equal(outcome(model.fit(X)), outcome(fitted(name)))


@every_estimator
def test_a_failed_fit_leaves_nothing(name):
    model = unfitted(name)
    before = dict(vars(model))
    with pytest.raises(ValueError, match=r"equal|zero|distinct"):
        model.fit(np.zeros((50, 50)))
    assert_equal(vars(model), before)
    with pytest.raises(NotFittedError):
        model.transform(np.zeros((1, 50)))


def test_a_callbacks_exception_reaches_the_caller():
    model = unfitted("nndp", callback=lambda iteration, loss: 1 / 0, n_jobs=2)
    with pytest.raises(ZeroDivisionError):
        model.fit(sheet(1000))
    assert not hasattr(model, "n_features_in_")


def fit_under_rising_caps(name):
    """Exits with 0 if some cap gave MemoryError and a higher one the right result."""
    import resource

    X = inputs(name, 2000)[0]
    model = unfitted(name, n_jobs=2)
    # Nothing may make room during the fit: neither garbage, nor the stacks of the parent's threads,
    # which are given back when the next thread ends.
    unfitted(name, n_jobs=2).fit(X)
    gc.collect()
    size = psutil.Process().memory_info().vms
    resource.setrlimit(resource.RLIMIT_AS, (size, resource.RLIM_INFINITY))
    ballast = []  # Takes what earlier tests freed, which the cap would not count.
    for _ in range(64):  # After each failure, malloc turns to another of its arenas.
        with suppress(MemoryError):
            while True:
                ballast.append(np.empty(1 << 12))
    for n_failures in range(30):
        cap = size + int(2**17 * 1.5**n_failures)
        resource.setrlimit(resource.RLIMIT_AS, (cap, resource.RLIM_INFINITY))
        try:
            model.fit(X)
        except MemoryError:
            continue
        resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
        assert_array_equal(outcome(model), outcome(unfitted(name).fit(X)))
        os._exit(0 if n_failures else 3)
    os._exit(4)


@every_estimator
@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.slow
def test_a_memory_cap_gives_memory_error(name):
    process = multiprocessing.get_context("fork").Process(target=fit_under_rising_caps, args=[name])
    process.start()
    process.join(60)
    process.kill()
    assert process.exitcode == 0
