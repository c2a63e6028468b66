import pytest

from release.installs import CHECKOUT, FIRST_RELEASE, InstalledDevice, unpack_first_release


@pytest.fixture(scope="session")
def _first_source(tmp_path_factory):
    return unpack_first_release(tmp_path_factory.mktemp("first-release"))


@pytest.fixture
def old_device(_first_source, tmp_path, missing):
    """Makes a device that runs release 0.1.0."""
    if _first_source is None:
        if (CHECKOUT / ".git" / "shallow").exists():
            pytest.skip("a shallow clone lacks release 0.1.0: run `git fetch --unshallow`")
        missing(f"commit {FIRST_RELEASE[:7]}")
    return lambda name: InstalledDevice(tmp_path / name, _first_source)
