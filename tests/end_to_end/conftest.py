from contextlib import closing

import pytest

from tests.support.machine import Machine


@pytest.fixture
def machine(tmp_path, project, configure):
    configure("desktop_notifications = false")
    with closing(Machine(tmp_path)) as machine:
        yield machine
