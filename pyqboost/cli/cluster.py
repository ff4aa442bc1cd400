"""`pyqboost fit --scheduler`."""

import os
from argparse import Namespace

import pandas as pd

from pyqboost.cli.features import Roles
from pyqboost.cli.fit import save, settings
from pyqboost.cli.tables.parquet import ParquetTable
from pyqboost.distributed import DaskQBoostClassifier


def fit_on_cluster(options: Namespace) -> None:
    """Columns keep the types that they have in the files."""
    import dask.dataframe as dd
    from distributed import Client

    if options.report:
        raise ValueError("on a cluster, make the report afterwards with evaluate --report")
    table = ParquetTable(options, None)
    roles = Roles.of(table, options)
    features, target = [table.names[place] for place in roles.features], table.names[roles.target]
    # A worker has its own working folder.
    path = os.path.abspath(options.data) if os.path.exists(options.data) else options.data
    with Client(options.scheduler):
        frame = dd.read_parquet(path, columns=[*features, target], index=False)
        asked = {table.names[place] for place in roles.named}
        floats = {n: float for n in features if n in asked and frame.dtypes[n].kind in "iu"}
        labels = pd.Series(frame[target].unique().head(3, -1)).tolist() if options.positive else []
        model = DaskQBoostClassifier(**settings(options, table, roles, labels).arguments())
        model.fit(frame[features].astype(floats), frame[target])
    save(model._saved(), options, table, roles, model.n_samples_)
    print("To score it on rows that it has not seen, use pyqboost evaluate.")
