"""QBoost: a QUBO picks a small vote of weak classifiers."""
