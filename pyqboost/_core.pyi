from collections.abc import Callable, Sequence
from typing import ClassVar

from numpy.typing import ArrayLike

from pyqboost._types import Array, Flags, Floats, Integers, States

CODES: int
LOGISTIC: int
SQUARED: int
POISSON: int
MAX_CONDITIONS: int
MAX_EDGES: int
MAX_VOTE: int
MAX_WEIGHT: int

def isa() -> str: ...
def available_isas() -> list[str]: ...

class Problem:
    @staticmethod
    def from_dense(matrix: ArrayLike, offset: float, spin: bool, /) -> Problem: ...
    @staticmethod
    def from_terms(
        linear: ArrayLike,
        rows: ArrayLike,
        columns: ArrayLike,
        values: ArrayLike,
        offset: float,
        spin: bool,
        /,
    ) -> Problem: ...
    @property
    def num_variables(self) -> int: ...
    @property
    def offset(self) -> float: ...
    @property
    def spin(self) -> bool: ...
    def convert(self, spin: bool, /) -> Problem: ...
    def terms(self) -> tuple[Floats, Integers, Integers, Floats]: ...
    def energies(self, states: States, /) -> Floats: ...

class Method:
    TABU: ClassVar[Method]
    ANNEAL: ClassVar[Method]
    PATH_INTEGRAL: ClassVar[Method]
    TREE_LOWEST: ClassVar[Method]
    TREE_SAMPLE: ClassVar[Method]
    BRANCH: ClassVar[Method]
    EXACT: ClassVar[Method]
    AUTO: ClassVar[Method]

_Terms = tuple[Floats, Integers, Integers, Floats]

class RotorMove:
    UNIFORM: ClassVar[RotorMove]
    NEARBY: ClassVar[RotorMove]
    FLIP: ClassVar[RotorMove]
    GIBBS: ClassVar[RotorMove]

def steepest_descent(
    terms: _Terms, spin: bool, initial: States, threads: int, /
) -> tuple[States, Integers]: ...
def unpack_states(
    terms: _Terms, spin: bool, words: Array, count: int, /
) -> tuple[States, Floats]: ...
def anneal_rotors(
    terms: _Terms,
    initial: Array,
    first_read: int,
    betas: Floats,
    drivers: Floats,
    transverse: Floats,
    sweeps_per_step: int,
    move: RotorMove,
    random_order: bool,
    snapshot_interval: int,
    seed: int,
    threads: int,
) -> tuple[Array, Floats, Array]: ...
def perfect_matching(num_vertices: int, ends: Integers, weights: Floats, /) -> Flags: ...

class Outcome:
    timed_out: int
    proven: int
    width: int
    num_slices: int
    beta_range: list[float]
    transverse_field: float
    log_partition: float
    num_nodes: float
    effort: float
    num_presolved: int

class Options:
    num_reads: int
    num_threads: int
    seed: int
    time_limit: float
    target_energy: float
    tenure: int
    num_restarts: int
    patience: int
    read_timeout: float
    read_target: float
    effort: float
    num_steps: int
    sweeps_per_step: int
    schedule: Floats | None
    field_schedule: Floats | None
    heat_bath: int
    num_slices: int
    transverse_field: float
    beta: float
    order: Integers | None
    max_memory: float
    find_marginals: bool
    max_nodes: float
    def __init__(self, method: Method, /) -> None: ...

def solve(
    problem: Problem,
    options: Options,
    initial: States | None,
    on_poll: Callable[[], object] | None,
    on_improvement: Callable[[States, float], object] | None,
    /,
) -> tuple[States, Floats, Outcome, Floats | None, Integers | None, BaseException | None]: ...
def solve_batch(
    matrices: Floats, linear: Floats | None, options: Options, initial: States | None, /
) -> tuple[States, Floats]: ...

class Table:
    def __init__(self, num_rows: int, /) -> None: ...
    @property
    def num_rows(self) -> int: ...
    def add_dense(self, matrix: Array, picked: Sequence[int], /) -> None: ...
    def add_sparse(self, values: Array, rows: Integers, starts: Integers, /) -> None: ...

class Bins:
    num_rows: int
    def __init__(self, table: Table, offsets: Integers, edges: Floats, threads: int, /) -> None: ...
    def histograms(self, pairs: Integers, threads: int, /) -> Integers: ...
    def look_up(self, columns: Integers, tables: States, threads: int, /) -> States: ...

class Votes:
    @staticmethod
    def stored(votes: States, largest: int, /) -> Votes: ...
    @staticmethod
    def of_rules(bins: Bins, rules: bytes, width: int, /) -> Votes: ...
    def gram(self, pairs: Integers, threads: int, /) -> tuple[Integers, Integers]: ...
    def totals(self, points: Integers, threads: int, /) -> Integers: ...
    def score_histograms(self, points: Integers, pairs: Integers, threads: int, /) -> Integers: ...

def find_edges(
    table: Table,
    sampled: Integers,
    ranges: Floats | None,
    categories: Integers,
    max_bins: int,
    threads: int,
    /,
) -> tuple[Integers, Floats]: ...
def write_gradients(
    loss: int,
    expansion: Sequence[float],
    totals: Integers,
    targets: Integers,
    threads: int,
    gradients: Integers,
    /,
) -> None: ...
def fit_scale(
    loss: int, histogram: Integers, unit: float, ridge: float, guess: float, /
) -> tuple[float, float, float, float, float, float]: ...

_Coarse = tuple[Array, Array, Array]
_Weighted = tuple[bytes, Floats]

class Sample:
    def __init__(
        self, bins: Bins, coarse: _Coarse, rows: Integers, repeats: Integers, /
    ) -> None: ...
    def histograms(
        self, parents: bytes, width: int, pairs: Integers, threads: int, /
    ) -> Integers: ...

class Grammar:
    def __init__(
        self,
        offsets: Integers,
        categories: Integers,
        group_sizes: Integers,
        fine: Flags,
        directions: Integers,
        seen: bytes,
        width: int,
        /,
    ) -> None: ...
    def penalties(self, rules: bytes, penalties: Sequence[float], /) -> tuple[Floats, States]: ...
    def propose(
        self,
        penalties: Sequence[float],
        unit: float,
        ridge: float,
        histograms: Integers,
        members: _Weighted,
        parents: tuple[_Coarse, _Weighted, Integers] | None,
        counts: Sequence[int],
        threads: int,
        /,
    ) -> list[bytes]: ...

def distinct_learners(grams: Integers, /) -> Flags: ...

class Selection:
    def __init__(
        self,
        grams: Integers,
        gradients: Integers,
        unit: float,
        weights: Floats,
        ridge: float,
        penalties: Floats,
        signs: States,
        damping: float,
        budget: int,
        /,
    ) -> None: ...
    def qubo(self, window: int, /) -> Floats: ...
    def apply(self, chosen: States, /) -> float: ...
    def support(self) -> tuple[list[int], Floats]: ...
    def model(self, learners: Sequence[int], /) -> tuple[Floats, Floats]: ...

def predict(
    table: Table, tests: Sequence[Array], rules: Sequence[Array], threads: int, /
) -> Integers: ...
def predict_rows(
    values: Array,
    indices: Integers,
    starts: Integers,
    width: int,
    picked: Sequence[int],
    tests: Sequence[Array],
    rules: Sequence[Array],
    threads: int,
    /,
) -> Integers: ...

MAX_ATOMS: int

class Atoms:
    def __init__(self, values: Floats, /) -> None: ...
    def encode(
        self, signals: Floats, penalty: float, effort: float, seed: int, threads: int, /
    ) -> States: ...

BINS: int
CHANNELS: int
MAX_CELLS: int
MAX_PIXELS: int
MAX_TILES: int

_View = tuple[float, float, float, int, int, int]

def channels(image: Floats, view: _View, /) -> Array: ...

class Windows:
    def __init__(self, channels: Array, /) -> None: ...
    def fit(
        self, rectangles: Integers, masses: Floats, threads: int, /
    ) -> tuple[Integers, Floats]: ...
    def bins(self, rectangles: Integers, threads: int, /) -> Array: ...

def detect(
    shape: tuple[int, int],
    stages: Sequence[tuple[int, int, float]],
    rectangles: Integers,
    image: Floats,
    views: Sequence[_View],
    threshold: float,
    overlap: float,
    threads: int,
    /,
) -> Floats: ...
