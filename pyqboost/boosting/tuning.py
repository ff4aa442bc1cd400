"""Every tuning constant of the default algorithm. docs/algorithm.md measures what each is worth."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Penalties are in nats: units of log-likelihood."""

    # The L0 penalty of a rule, and of each condition after its first.
    rule_penalty: float = 0.5
    condition_penalty: float = 2.5
    # For a threshold that is off the coarse bins' grid.
    fine_penalty: float = 1.0
    # For each nat that it takes to name a set of a few categories. Past those, it is 1.
    set_penalty: float = 0.6
    # The ridge is the Hessian of this many average rows, so it fades as labels become predictable.
    ridge_rows: float = 130
    # How the ridge follows the rarity of a class, or the noise in a regression: see each loss.
    ridge_power: float = 0.4
    # The last scale is shrunk as if each condition had used up this many degrees of freedom.
    optimism: float = 1.5
    scale_rounds: int = 3
    # The first rules must gain this many times what the best of a search through noise would.
    noise_margin: float = 1.2

    # The cap on rules if the user gives none. It grows with the classes, and falls if one is rare.
    default_size: int = 48
    rules_per_class: int = 4
    rules_per_event: float = 0.6
    fewest_default_rules: int = 8
    most_default_rules: int = 128
    # The most rounds at the last budget.
    last_rounds: int = 6
    # A round has stalled if it gains under a rule's penalty plus this much for each row.
    stall: float = 6e-5
    # A step that overshoots is tried again, damped so that a weight changes by about this at most.
    trust_radii: tuple[float, ...] = (2.0, 0.5)
    # QUBOs of exchanges in one round, at most.
    qubos: int = 3
    # The bits of a weight until the last round, and the sizes of a point that it then tries.
    search_bits: int = 6
    stretches: tuple[float, ...] = (0.8, 1.0, 1.25)
    one_bit_stretches: tuple[float, ...] = (0.3, 0.45, 0.6, 0.8)

    # Candidates in a round: rules of one condition, longer rules, and changes to members.
    stumps: int = 12
    extensions: int = 48
    alterations: int = 24
    # Rules to extend and alter in a round; and columns to try in pairs, once growth has stalled.
    parents: int = 8
    probes: int = 32
    # Further conditions are sought on about this many rows, and bins of a column and in all.
    sampled_rows: int = 16384
    coarse_bins: int = 32
    all_coarse_bins: int = 16384


TUNINGS = {
    "log_loss": Tuning(),
    "squared_error": Tuning(ridge_rows=80, ridge_power=0.5, condition_penalty=4, parents=16),
    "poisson": Tuning(ridge_rows=260, condition_penalty=4),
}
