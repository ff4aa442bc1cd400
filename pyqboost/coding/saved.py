"""The bodies of saved coders."""

from typing import Annotated, Literal

import msgspec

from pyqboost import _core

Positive = Annotated[int, msgspec.Meta(ge=1, lt=2**31)]
Pair = tuple[Positive, Positive]
Value = Annotated[float, msgspec.Meta(ge=-1e150, le=1e150)]


class Parameters(msgspec.Struct, forbid_unknown_fields=True):
    """The estimator's arguments. A dictionary of "given" stands for the atoms."""

    n_components: Positive | None
    dictionary: Literal["learned", "imprinted", "given"]
    penalty: float | None
    sparsity: float | None
    solver: str
    effort: float
    n_jobs: int | None
    random_state: int | None
    verbose: bool | int | None


class SavedCoder(msgspec.Struct, forbid_unknown_fields=True):
    parameters: Parameters
    feature_names: list[str] | None
    penalty: Annotated[float, msgspec.Meta(ge=0)]
    sparsity: float
    seed: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
    atoms: Annotated[list[list[Value]], msgspec.Meta(min_length=1, max_length=_core.MAX_ATOMS)]

    def __post_init__(self) -> None:
        widths = {len(row) for row in [*self.atoms, self.feature_names] if row is not None}
        if len(widths) != 1 or 0 in widths:
            raise ValueError("the atoms and the feature names must all have one length")


class SavedImageCoder(msgspec.Struct, forbid_unknown_fields=True):
    patch_size: Pair
    stride: Pair
    pooling: Pair | None
    pool: Annotated[str, msgspec.Meta(pattern="^(max|mean)$")]
    image_shape: Annotated[list[Positive], msgspec.Meta(min_length=2, max_length=3)]
    random_state: int | None
    coder: SavedCoder

    def __post_init__(self) -> None:
        rows, columns = self.patch_size
        if rows * columns * [*self.image_shape, 1][2] != len(self.coder.atoms[0]):
            raise ValueError("the atoms are not the size of a patch")
