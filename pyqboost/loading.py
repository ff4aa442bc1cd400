"""Opens a saved model of any kind."""

from pyqboost._documents import read_document
from pyqboost._files import PathLike
from pyqboost.boosting.classifier import QBoostClassifier
from pyqboost.boosting.saved import KIND, SavedClassifier


def load(path: PathLike) -> QBoostClassifier:
    """Open a model that `save` wrote. The file is checked, and no code in it is ever run.

    Parameters
    ----------
    path : str or path

    Raises
    ------
    ValueError
        If the file is cut off, damaged, not a model, or from a newer release.

    Examples
    --------
    >>> import os, tempfile
    >>> path = os.path.join(tempfile.mkdtemp(), "model.json")
    >>> QBoostClassifier().fit([[0], [1]] * 10, ["no", "yes"] * 10).save(path)
    >>> load(path).predict([[1]]).tolist()
    ['yes']
    """
    return QBoostClassifier._restore(read_document(path, KIND, SavedClassifier))
