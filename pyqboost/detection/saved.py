"""The body of a saved detector. A checkpoint is one too."""

from typing import Annotated

import msgspec

from pyqboost.detection.cascade import Cascade

KIND = "detector"


class Parameters(msgspec.Struct, forbid_unknown_fields=True):
    window_shape: tuple[int, int] | None
    max_learners: int
    max_stages: int
    detection_rate: float
    mirror: bool
    algorithm: str
    weight_bits: int | None
    window: int
    solver: str
    n_jobs: int | None
    random_state: int | None
    verbose: bool | int | None


class SavedDetector(msgspec.Struct, forbid_unknown_fields=True):
    """`fingerprint` is a hash of the training images and of the settings that shape the stages."""

    parameters: Parameters
    seed: Annotated[int, msgspec.Meta(ge=0)]
    fingerprint: str
    cascade: Cascade

    def trained(self) -> Cascade:
        if not self.cascade.stages:
            raise ValueError("this is a checkpoint from before the first stage, not a detector")
        return self.cascade
