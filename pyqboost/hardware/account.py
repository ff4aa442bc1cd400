"""The solver time that has been spent, against a budget."""

import logging
import threading
from dataclasses import dataclass, field
from typing import Any

from pyqboost.samplers import SolverError


class BudgetError(SolverError):
    """The next jobs would pass the budget, so none of them was sent."""


@dataclass
class Account:
    """What an estimator and its clones share: the token, and the time spent."""

    token: str | None = field(default=None, repr=False)
    seconds: float = 0.0
    num_jobs: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False, compare=False)

    def __deepcopy__(self, memo: Any) -> "Account":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Account, (None, self.seconds, self.num_jobs)

    def reserve(self, seconds: float, jobs: int, budget: float) -> None:
        """Jobs count as spent before they are sent, so that no fault can leave one out."""
        with self._lock:
            if not self.seconds + seconds <= budget:
                raise BudgetError(
                    f"the next jobs need {seconds:.3g} s, and {self.seconds:.3g} s of the budget "
                    f"of {budget:g} s are spent; raise DWave(budget=...) to go on"
                )
            self.seconds += seconds
            self.num_jobs += jobs

    def refund(self, seconds: float, jobs: int) -> None:
        with self._lock:
            self.seconds = max(0.0, self.seconds - seconds)
            self.num_jobs -= jobs

    def settle(self, reserved: float, charged: float, budget: float) -> None:
        """Replace a job's estimate by what the service charged for it."""
        with self._lock:
            self.seconds += charged - reserved
            if charged > reserved and self.seconds > budget:
                logging.getLogger(__name__).warning(
                    "D-Wave charged %.3g s for a job estimated at %.3g s, so %.3g s of the budget "
                    "of %g s are now spent",
                    *(charged, reserved, self.seconds, budget),
                )
