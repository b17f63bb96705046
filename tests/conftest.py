import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def realdata():
    if "GESTKIT_DATA" not in os.environ:
        pytest.skip("set GESTKIT_DATA to the folder of real recordings")
    return Path(os.environ["GESTKIT_DATA"])
