import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("properties")


@pytest.fixture(scope="session")
def shared():
    """The folder of real files and recorded verdicts, which is not part of the project."""
    if "PBTXT_SHARED" not in os.environ:
        pytest.skip("PBTXT_SHARED is not set")
    return Path(os.environ["PBTXT_SHARED"])


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PBTXT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield
