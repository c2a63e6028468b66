import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--every-step", action="store_true", help="Break the disk at every step, not at a sample."
    )


@pytest.fixture
def every_step(request):
    return request.config.getoption("--every-step", default=False)
