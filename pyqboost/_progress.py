"""The progress bar of long jobs."""

import math
import threading

from tqdm import tqdm

_QUIET_SECONDS = 2.0


class Progress(tqdm):
    """Shown always if `verbose` is true, never if false, and for None on a terminal once slow."""

    # No helper thread or process lock, so that a fit leaves nothing behind and survives fork.
    monitor_interval = 0
    _lock = threading.RLock()

    def __init__(
        self,
        verbose: bool | int | None,
        name: str,
        total: float | None,
        unit: str,
        layout: str | None = None,
    ) -> None:
        super().__init__(
            desc=name,
            total=total,
            unit=unit,
            bar_format=layout,
            leave=bool(verbose),
            delay=0 if verbose else _QUIET_SECONDS,
            disable=None if verbose is None else not verbose,
        )


class Timer(Progress):
    """The seconds that a search has used of its limit, which may be infinite, and how it stands."""

    def __init__(self, verbose: bool | int | None, name: str, limit: float) -> None:
        if 0 < limit < math.inf:
            super().__init__(
                verbose, name, limit, "s", "{l_bar}{bar}| {n:.1f}/{total:g} s{postfix}"
            )
        else:
            super().__init__(verbose, name, None, "s", "{desc}: {n:.1f} s{postfix}")

    def show(self, seconds: float, note: str) -> None:
        if not self.disable:
            self.set_postfix_str(note, refresh=False)
            self.update(min(seconds, self.total or seconds) - self.n)
