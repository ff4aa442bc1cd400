"""`pyqboost solve`."""

import json
import time
from argparse import Namespace
from typing import Any

from pyqboost.problems import Instance, read_problems
from pyqboost.samplers.batch import NAMED

_DEFAULT_READS = {"anneal": 64, "quantum": 16, "tabu": 4}


def _settings(options: Namespace, sign: int) -> dict[str, Any]:
    sampler = NAMED[options.solver]
    settings = {"seed": options.seed, "n_jobs": options.jobs}
    if options.time_limit is None and options.solver in _DEFAULT_READS:
        settings["num_reads"] = _DEFAULT_READS[options.solver]
    for flag, keyword, value in (
        ("--reads", "num_reads", options.reads),
        ("--sweeps", "num_sweeps", options.sweeps),
        ("--time-limit", "time_limit", options.time_limit),
        ("--effort", "effort", options.effort),
        ("--target", "target_energy", options.target and sign * options.target),
    ):
        if value is not None and keyword not in sampler.keywords:
            raise ValueError(f"--solver {options.solver} does not take {flag}")
        if value is not None:
            settings[keyword] = value
    return settings


def _solve(instance: Instance, options: Namespace) -> dict[str, Any]:
    start = time.perf_counter()
    try:
        samples = NAMED[options.solver]().sample(
            instance.problem, **_settings(options, instance.sign)
        )
    except KeyboardInterrupt as interrupt:
        if not hasattr(interrupt, "samples"):
            raise
        samples = interrupt.samples
        samples.info["interrupted"] = True
    best = samples.record[samples.record.energy.argmin()]
    return {
        "format": instance.format,
        "sense": "minimum" if instance.sign > 0 else "maximum",
        "objective": instance.sign * float(best.energy) + 0.0,
        "proven": samples.info.get("proven", False),
        "interrupted": samples.info.get("interrupted", False),
        "seconds": round(time.perf_counter() - start, 4),
        "variables": list(instance.labels),
        "state": best.sample.tolist(),
    }


def _print(number: int, instance: Instance, found: dict[str, Any]) -> None:
    labels, values = instance.labels, found["state"]
    if not isinstance(labels, range):
        values = [f"{label!r}={value}" for label, value in zip(labels, values, strict=True)]
    print(f"problem {number}: {len(labels)} variables, read as {instance.format}")
    proof = "proven" if found["proven"] else "best found, unproven"
    proof += ", interrupted" if found["interrupted"] else ""
    print(f"{found['sense']}: {found['objective']:.15g} ({proof}; {found['seconds']:.3g} s)")
    print("state:", *values)


def run(options: Namespace) -> None:
    if options.solver is None:
        options.solver = "auto" if options.reads is None and options.sweeps is None else "anneal"
    instances = read_problems(options.file, options.format)
    if options.problem is not None and not 1 <= options.problem <= len(instances):
        raise ValueError(f"--problem must be 1 to {len(instances)} for this file")
    for number, instance in enumerate(instances, 1):
        if options.problem not in (None, number):
            continue
        found = _solve(instance.maximised() if options.maximize else instance, options)
        if options.json:
            print(json.dumps({"problem": number, **found}, default=str))
        else:
            _print(number, instance, found)
        if found["interrupted"]:
            raise KeyboardInterrupt
