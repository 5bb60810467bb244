import back_end_data
import pytest


@pytest.fixture(scope="module", params=back_end_data.KINDS)
def back_end(request):
    return request.param


@pytest.fixture(scope="module")
def load(back_end, tmp_path_factory):
    """Puts frames on the back end, and gives what to pass as `data`."""
    folder = tmp_path_factory.mktemp(back_end)
    return lambda frames: back_end_data.loaded(back_end, frames, folder)
