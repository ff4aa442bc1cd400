"""Against a real cluster of two processes on this machine."""

import os
import pickle
import signal
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from customers import AGE, customers
from distributed import Client
from sklearn.datasets import make_classification

from pyqboost import BinarySparseCoder, QBoostClassifier, QBoostRegressor, load
from pyqboost.distributed import DaskQBoostClassifier, DaskQBoostRegressor, encode
from pyqboost.distributed.shards import Shards
from pyqboost.samplers import TabuSampler

pytestmark = [
    pytest.mark.xdist_group("cluster"),
    # Dask leaves some sockets for the garbage collector.
    pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning"),
]
NUMBERS, LABELS = make_classification(30_000, 12, n_informative=6, flip_y=0.1, random_state=0)


@pytest.fixture(scope="module")
def client():
    settings = {"dashboard_address": None, "host": "127.0.0.1", "silence_logs": 50}
    with Client(n_workers=2, threads_per_worker=2, **settings) as running:
        yield running


def split(values, ends):
    parts = [values[first:end] for first, end in zip([0, *ends], [*ends, None], strict=True)]
    if isinstance(values, np.ndarray):
        return da.concatenate([da.from_array(part, chunks=-1) for part in parts]).rechunk(
            {0: tuple(map(len, parts))}
        )
    return dd.from_map(lambda part: part, parts, meta=values[:0])


def same_model(X, y, ends, weights=None, **settings):
    local = QBoostClassifier(random_state=0, **settings).fit(X, y, weights)
    spread = [None if own is None else split(own, ends) for own in (X, y, weights)]
    model = DaskQBoostClassifier(random_state=0, **settings).fit(*spread)
    assert model.scorecard_ == local.scorecard_ and model.history_ == local.history_
    assert local.n_learners_ > 1
    return model, local, spread[0]


def test_arrays_with_empty_partitions_and_partitions_of_one_class(client):
    order = np.argsort(LABELS, kind="stable")
    model, local, X = same_model(NUMBERS[order], LABELS[order], [0, 1, 9000, 9000, 20_000])
    assert (model.predict_proba(X).compute() == local.predict_proba(NUMBERS[order])).all()


def test_frames_with_weights_constraints_and_every_size(client, tmp_path):
    X, y = customers(3000)
    X["shop"], weights = [f"s{k % 300}" for k in y.argsort().argsort() // 7], np.arange(3000) % 3
    settings = {"class_weight": "balanced", "monotonic_cst": {AGE: -1}, "every_size": True}
    model, local, spread = same_model(
        X, pd.Series(y), [700, 700, 2000], weights, max_learners=5, **settings
    )
    assert model.at_size(3).scorecard_ == local.at_size(3).scorecard_
    assert (model.predict(spread).compute() == local.predict(X)).all()
    model.save(tmp_path / "model")
    assert type(load(tmp_path / "model")) is type(model.to_local()) is QBoostClassifier


def test_three_classes(client):
    X, y = customers(2000, classes=3)
    same_model(X, pd.Series(y), [900], max_learners=6)


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
def test_regression(client, loss):
    counts = np.random.default_rng(0).poisson(np.exp(NUMBERS[:, 0].clip(-2, 2) * LABELS - 1))
    data = NUMBERS, counts, 0.1 + NUMBERS[:, 1] % 1
    local = QBoostRegressor(6, loss, random_state=0).fit(*data)
    spread = [split(own, [0, 11_000]) for own in data]
    model = DaskQBoostRegressor(6, loss, random_state=0).fit(*spread)
    assert model.scorecard_ == local.scorecard_ and local.n_conditions_ > local.n_learners_
    assert (model.predict(spread[0]).compute() == local.predict(NUMBERS)).all()


class Killing(TabuSampler):
    """Kills a worker in the middle of training."""

    victims = ()

    def sample_batch(self, *arguments, **settings):
        self.calls = getattr(self, "calls", 0) + 1
        if self.calls == 3:
            for victim in self.victims:
                os.kill(victim, signal.SIGKILL)
        return super().sample_batch(*arguments, **settings)


def test_a_killed_worker_changes_nothing(client):
    before, solver = set(client.run(os.getpid).values()), Killing()
    solver.victims = [min(before)]
    spread = [da.from_array(own, chunks=4000) for own in (NUMBERS, LABELS)]
    model = DaskQBoostClassifier(8, solver=solver, random_state=0).fit(*spread)
    local = QBoostClassifier(8, solver=Killing(), random_state=0).fit(NUMBERS, LABELS)
    assert model.scorecard_ == local.scorecard_
    client.wait_for_workers(2)
    assert set(client.run(os.getpid).values()) != before


def spilt(shard):
    return shard, pickle.loads(pickle.dumps(shard))


def test_traffic_does_not_grow_with_the_rows_and_shards_can_spill(client, monkeypatch):
    largest, attempt = {}, Shards._try

    def measured(shards, request):
        answers = attempt(shards, request)
        largest[rows] = max(largest.get(rows, 0), len(pickle.dumps((request, answers))))
        np.testing.assert_equal(*(request(own) for own in spilt(shards.futures[0].result())))
        return answers

    monkeypatch.setattr(Shards, "_try", measured)
    for rows in (7500, 30_000):
        DaskQBoostClassifier(2).fit(
            *(da.from_array(own[:rows], chunks=900) for own in (NUMBERS, LABELS))
        )
    assert largest[30_000] < 1.2 * largest[7500]


def test_bad_input(client):
    X, y = da.from_array(NUMBERS[:100], chunks=50), da.from_array(LABELS[:100], chunks=50)
    for data, cause in [
        ((X, y.rechunk(100)), "split them alike"),
        ((X, y.rechunk((60, 40))), "X has 50 rows"),
        ((X, 0 * y), "only one class"),
        ((da.where(X > 3, np.inf, X), y), "contains infinity"),
    ]:
        with pytest.raises(ValueError, match=cause):
            DaskQBoostClassifier().fit(*data)
    with pytest.raises(ValueError, match="only algorithm='newton'"):
        DaskQBoostClassifier(algorithm="paper").fit(X, y)


def test_coding_maps_over_partitions(client):
    coder = BinarySparseCoder(16, random_state=0).fit(NUMBERS[:500])
    codes = encode(coder, split(NUMBERS[:3000], [0, 1000]))
    assert (codes.compute() == coder.transform(NUMBERS[:3000])).all()


@pytest.mark.parametrize("target", ["left --positive STAY", "points", "visits --exposure points"])
def test_the_command_reads_partitioned_parquet(client, run, target):
    X, y = customers(2000)
    X = X.assign(
        left=np.where(X.visits == 2, np.char.upper(y), y), NO2=X.visits * 977 + X.index % 900
    )
    X = X.assign(
        patient=X.index * 3, shop=pd.Series(X.visits.astype(str) + "x").where(X.index >= 100)
    )
    Path("data").mkdir()
    for k in range(20):
        part = X[100 * k : 100 * k + 100]
        (part if k else part.assign(shop=None)).to_parquet(f"data/{k:02}.parquet", index=False)
    command = f"fit data --max-learners 6 --target {target}"
    run(f"{command} -o spread --scheduler {client.scheduler.address}")
    assert "left out as identifiers: 'patient' (" in run.remarks
    run(f"{command} -o local")
    assert load("spread").scorecard_ == load("local").scorecard_
    assert load("spread").schema_ == load("local").schema_ and load("local").n_learners_
