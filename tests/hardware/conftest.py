import os
import threading

import pytest
from dwave.cloud.testing import mocks
from leap import Leap, qpu


@pytest.fixture
def leap(request, monkeypatch):
    for name in list(os.environ):
        if name.startswith("DWAVE_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    family = getattr(request, "param", "pegasus")
    with Leap(mocks.hybrid_bqm_solver_data() if family == "hybrid" else qpu(family)) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.closing.set()
        server.shutdown()
        thread.join()
