from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The public data sets beside the checkout."""
    if not DATA.is_dir():
        pytest.skip("needs the data sets in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def samples():
    """The credited pictures that come with the project."""
    return Path(__file__).parents[1] / "samples"
