import pytest

from tests.support.model_server import ModelServer


@pytest.fixture
def server():
    """A scripted model, which must have found every request valid."""
    with ModelServer() as scripted:
        yield scripted
    assert not scripted.rejected
