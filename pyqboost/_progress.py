"""The progress bar of long jobs."""

import threading

from tqdm import tqdm

_QUIET_SECONDS = 2.0


class Progress(tqdm):
    """Shown always if `verbose` is true, never if false, and for None on a terminal once slow."""

    # No helper thread or process lock, so that a fit leaves nothing behind and survives fork.
    monitor_interval = 0
    _lock = threading.RLock()

    def __init__(self, verbose: bool | int | None, name: str, total: int | None, unit: str) -> None:
        super().__init__(
            desc=name,
            total=total,
            unit=unit,
            leave=bool(verbose),
            delay=0 if verbose else _QUIET_SECONDS,
            disable=None if verbose is None else not verbose,
        )
