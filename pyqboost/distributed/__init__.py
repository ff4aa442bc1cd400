"""Training and coding on a Dask cluster. It needs the `dask` extra."""

from pyqboost._extras import optional

optional("distributed", "dask", "working on a cluster")

from pyqboost.distributed.estimators import DaskQBoostClassifier, DaskQBoostRegressor  # noqa: E402
from pyqboost.distributed.mapping import encode  # noqa: E402

__all__ = ["DaskQBoostClassifier", "DaskQBoostRegressor", "encode"]
