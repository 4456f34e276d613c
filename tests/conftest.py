import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.serving import Server

pytest_plugins = ["tests.servers"]

# A shell's background job ignores Ctrl-C, and would pass that on to the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """An embedded server that tests share. Leave nothing running on it, and do not assume that it is empty."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running
