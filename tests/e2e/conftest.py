"""Fixtures for every end-to-end test. The helpers are in the package `harness`."""
import os

import pytest

pytest.register_assert_rewrite("harness")

from harness import Reference, has_card, random_dna  # noqa: E402
from harness.workloads import repeat_rich_genome  # noqa: E402

# Without this, samtools asks a public server for a CRAM file's reference.
os.environ["REF_PATH"] = "/nonexistent/%s"


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_card():
        pytest.skip("no GPU")


@pytest.fixture(scope="session")
def make_reference(tmp_path_factory):
    """Makes an indexed Reference of {name: bases}, in a folder of its own."""
    return lambda contigs, *options: Reference.build(tmp_path_factory.mktemp("reference"), contigs, *options)


@pytest.fixture(scope="session")
def reference(make_reference):
    """Two contigs with no repeats. Shared by all tests, so don't change its files."""
    return make_reference({"chr1": random_dna(60_000, 1), "chr2": random_dna(40_000, 2)})


@pytest.fixture(scope="session")
def repeats(make_reference):
    """A reference where most reads have rivals. Shared like `reference`."""
    return make_reference(repeat_rich_genome())
