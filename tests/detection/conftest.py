import pytest
from blobs import training_images

from pyqboost import CascadeDetector


@pytest.fixture(scope="session")
def detector():
    return CascadeDetector(max_stages=5, random_state=0).fit(*training_images())
