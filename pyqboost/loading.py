"""Opens a saved model of any kind."""

from pkgutil import resolve_name
from typing import Any

from pyqboost._documents import read_body, read_envelope
from pyqboost._files import PathLike
from pyqboost.scorecards.migration import KINDS, model_in

# For each other kind: the body of its file, and the class that restores it.
_KINDS = {
    "coder": ("coding.saved:SavedCoder", "coding:BinarySparseCoder"),
    "image coder": ("coding.saved:SavedImageCoder", "coding:ImageCoder"),
    "detector": ("detection.saved:SavedDetector", "detection.detector:CascadeDetector"),
}


def load(path: PathLike) -> Any:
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
    >>> from pyqboost import QBoostClassifier
    >>> path = os.path.join(tempfile.mkdtemp(), "model.json")
    >>> QBoostClassifier().fit([[0], [1]] * 10, ["no", "yes"] * 10).save(path)
    >>> load(path).predict([[1]]).tolist()
    ['yes']
    """
    envelope = read_envelope(path)
    if envelope.kind in KINDS:
        saved = model_in(path, envelope)
        return resolve_name(f"pyqboost:QBoost{saved.kind.title()}")._restore(saved)
    if envelope.kind not in _KINDS:
        raise ValueError(f"{path} holds a model of the unknown kind {envelope.kind!r}")
    body, model = (resolve_name(f"pyqboost.{name}") for name in _KINDS[envelope.kind])
    return model._restore(read_body(path, envelope, body))
