# SPDX-License-Identifier: GPL-2.0-only
"""Fixtures. Every test runs in an empty folder, with a home folder of its own."""

import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.binary import Binary  # noqa: E402
from support.commands import CHECKOUT  # noqa: E402
from support.installs import as_built, installed  # noqa: E402, F401
from support.product import Build, Product  # noqa: E402
from support.programs import CLANG, LIBRARY, MIX, Builder  # noqa: E402
from support.recording import Recording  # noqa: E402


def pytest_configure(config):
    """A shell's background job ignores Ctrl-C, and the commands under test would inherit that."""
    # Workers inherit this too. They may not be on their main thread, which alone could set it.
    if not hasattr(config, "workerinput"):
        signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--build", default=CHECKOUT / "build", help="the folder of the build to test")
    parser.addoption("--gcc", default="gcc", help="the GCC that test_gcc.py proves the format with")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests that use the build, before -m reads the markers."""
    for item in items:
        if "build" in item.fixturenames:
            item.add_marker("uses_build")


@pytest.fixture(autouse=True)
def home(tmp_path, tmp_path_factory, monkeypatch) -> Path:
    """perf keeps its settings and its build-ID cache in the home folder.

    What only a login sets is removed, so that a test runs in a terminal as it does in CI.
    """
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))
    monkeypatch.setenv("LC_ALL", "C")
    login = ("SHELL", "TERM", "USER", "LOGNAME")
    for name in ("PERF_BUILDID_DIR", "PERF_CONFIG", "DEBUGINFOD_URLS", *login):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture(scope="session")
def build(pytestconfig) -> Build:
    return Build((pytestconfig.invocation_params.dir / pytestconfig.getoption("build")).resolve())


@pytest.fixture
def profgen(build, tmp_path_factory) -> Product:
    return Product(build, tmp_path_factory.mktemp("reports"))


@pytest.fixture(scope="session")
def make(tmp_path_factory) -> Builder:
    return Builder(tmp_path_factory.mktemp("programs"))


@pytest.fixture
def mix(make) -> Binary:
    return make(f"{CLANG} {MIX}")


@pytest.fixture
def leaves(make) -> Binary:
    """A program with the functions alpha, beta and delta."""
    return make(f"{CLANG} leaves.c", "leaves")


@pytest.fixture
def twin(make) -> Binary:
    """A library with the functions one, two and three at the offsets of those of `leaves`."""
    return make(f"{CLANG} {LIBRARY} -Dalpha=one -Dbeta=two -Ddelta=three leaves.c", "libtwin.so")


@pytest.fixture
def visits(leaves) -> Recording:
    """Writes ./perf.data, in which alpha runs three times and beta twice."""
    recording = Recording()
    thread = recording.start(leaves)
    thread.visit("alpha", 3)
    thread.visit("beta", 2)
    recording.write()
    return recording
