from collections.abc import Callable, Sequence
from typing import ClassVar

from numpy.typing import ArrayLike

from pyqboost._types import Array, Flags, Floats, Integers, States

CODES: int
FALLING: int
RISING: int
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

class Outcome:
    timed_out: int
    proven: int
    width: int
    num_slices: int
    beta_range: list[float]
    transverse_field: float
    log_partition: float
    num_nodes: float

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
    problem: Problem, options: Options, initial: States | None, /
) -> tuple[States, Floats, Outcome, Floats | None]: ...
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
    def __init__(self, table: Table, offsets: Integers, edges: Floats, threads: int, /) -> None: ...
    def histograms(self, pairs: Integers, threads: int, /) -> Integers: ...
    def votes(self, columns: Integers, tables: States, room: States, threads: int, /) -> States: ...

def find_edges(
    table: Table, sampled: Integers, max_bins: int, categories: Integers, threads: int, /
) -> tuple[Integers, Floats]: ...
def gram(
    votes: States, largest: int, pairs: Integers, threads: int, /
) -> tuple[Integers, Integers]: ...
def totals(votes: States, largest: int, points: Integers, threads: int, /) -> Integers: ...
def tally(
    votes: States, largest: int, points: Integers, pairs: Integers, threads: int, /
) -> Integers: ...
def newton_pairs(
    totals: Integers,
    masses: Integers,
    link: Sequence[float],
    step: float,
    unit: float,
    threads: int,
    pairs: Integers,
    /,
) -> int: ...
def fit_links(tallies: Integers, unit: float, ridges: Floats, /) -> tuple[Floats, Floats]: ...
def propose_stumps(
    offsets: Integers,
    categories: Integers,
    histograms: Integers,
    unit: float,
    ridge: float,
    columns: Integers,
    tables: States,
    weights: Floats,
    count: int,
    threads: int,
    /,
) -> tuple[Integers, States]: ...
def distinct_learners(grams: Integers, one_sided: bool, /) -> Flags: ...
def choose_points(
    moments: tuple[Integers, Integers, float, bool],
    vote: tuple[Integers, Floats],
    prices: tuple[float, float],
    limits: tuple[int, int, int],
    solve: Callable[[Floats, Floats | None, Flags], States],
    /,
) -> Integers: ...
def best_links(
    candidates: Integers, tallies: Sequence[Integers], unit: float, ridge: float, penalty: float, /
) -> tuple[list[int], Integers, Floats, float, float, float]: ...
def predict(
    table: Table, columns: Integers, thresholds: Floats, points: Integers, threads: int, /
) -> Integers: ...
def predict_rows(
    values: Array,
    indices: Integers,
    starts: Integers,
    width: int,
    picked: Sequence[int],
    columns: Integers,
    thresholds: Floats,
    points: Integers,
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
