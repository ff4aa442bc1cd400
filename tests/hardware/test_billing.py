"""No fault of the service or the network bills a job twice, or leaves its cost out of account."""

import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from leap import BREAKS, TRIANGLE, Late, dwave

from pyqboost.hardware import BudgetError, jobs
from pyqboost.problems import QuboBatch
from pyqboost.samplers import SolverError, solve_batch

# Each problem's one answer spells its number, so that no two can be swapped unseen.
STATES = np.arange(128)[:, None] >> np.arange(7) & 1
PASSING = [429, 500, 503, 504, *BREAKS]


def solve(solver, count):
    states, _ = solve_batch(QuboBatch(np.zeros((7, 7)), 1 - 2 * STATES[:count]), solver, seed=0)
    assert states.tolist() == STATES[:count].tolist()


def solver_for(leap, fault=None, **settings):
    stalls = fault in ("stall", Late("stall"))
    return dwave(leap, pack=False, request_timeout=0.3 if stalls else 60, **settings)


def assert_settled(leap, solver, count):
    assert (leap.statuses().count("COMPLETED"), solver.num_jobs) == (count, count)
    assert solver.seconds_used == pytest.approx(leap.microseconds / 1e6)


@pytest.mark.parametrize("kind", ["poll", "download"])
@pytest.mark.parametrize("fault", PASSING)
def test_an_answer_is_fetched_by_its_id_after_a_fault(leap, kind, fault):
    leap.faults[kind].append(fault)
    solve(solver := solver_for(leap, fault), 2)
    assert_settled(leap, solver, 2)
    assert (leap.events.count("submit"), len(leap.faults[kind])) == (1, 0)


@pytest.mark.parametrize("fault", [429, "drop", 401, 404])
def test_a_job_that_cannot_be_polled_is_cancelled_by_its_id(leap, fault):
    leap.fates.append("endless")
    leap.faults["poll"].extend([fault] * 99)
    solver = dwave(leap)
    with pytest.raises(SolverError, match="after 4 tries" if fault in PASSING else f"HTTP {fault}"):
        solver.sample(TRIANGLE)
    assert (leap.statuses(), solver.num_jobs) == (["CANCELLED"], 1)


def test_polls_outlast_an_outage_until_the_timeout(leap):
    leap.faults["poll"].extend([502] * 7)
    solve(solver := solver_for(leap), 1)
    assert_settled(leap, solver, 1)
    leap.fates.append("endless")
    leap.faults["poll"].extend([502] * 999)
    with pytest.raises(SolverError, match=r"timeout of 0\.2 s.*502"):
        solve(solver_for(leap, timeout=0.2), 1)
    assert leap.statuses() == ["COMPLETED", "CANCELLED"]


def test_an_answer_that_cannot_be_downloaded_is_counted_and_named(leap):
    leap.faults["download"].extend([503] * 99)
    solver = dwave(leap)
    with pytest.raises(SolverError, match=r"after 4 tries.*not downloaded: job0"):
        solver.sample(TRIANGLE)
    assert (leap.statuses(), solver.num_jobs) == (["COMPLETED"], 1)
    assert solver.seconds_used >= leap.microseconds / 1e6


@pytest.mark.parametrize("fault", [408, 500, 502, 503, 504, *BREAKS, "short"])
def test_jobs_whose_ids_were_lost_are_found_by_their_labels(leap, fault):
    leap.faults["submit"].append(Late(fault))
    leap.faults["search"].extend([503, None, 429])
    solve(solver := solver_for(leap, fault), 3)
    assert_settled(leap, solver, 3)
    assert leap.events.count("submit") == 1


@pytest.mark.parametrize("fault", [Late(504), Late("stall"), Late("drop"), 500, "drop"])
def test_a_job_that_may_have_been_taken_is_counted_and_not_sent_again(leap, fault):
    leap.faults["submit"].extend([fault] * 9)
    leap.faults["search"].extend([404] * 99 * isinstance(fault, Late))
    solver = solver_for(leap, fault, budget=0.03)
    with pytest.raises(SolverError, match=r"count as spent and were not sent again: 'pyqboost "):
        solver.sample(TRIANGLE)
    with pytest.raises(BudgetError):
        solver.sample(TRIANGLE)
    assert (leap.events.count("submit"), solver.num_jobs) == (1, 1)
    assert leap.microseconds / 1e6 <= solver.seconds_used <= 0.03


@pytest.mark.parametrize("fault", [503, Late(503)])
@pytest.mark.parametrize("search", [503, 404, "drop", "garbage", "blank"])
def test_a_503_is_not_believed_while_the_search_fails(leap, fault, search):
    leap.faults["submit"].append(fault)
    leap.faults["search"].extend([search] * 99)
    solver = dwave(leap)
    with pytest.raises(SolverError, match=r"503.*count as spent and were not sent again"):
        solver.sample(TRIANGLE)
    assert (leap.events.count("submit"), solver.num_jobs) == (1, 1)
    assert solver.seconds_used >= max(leap.microseconds / 1e6, 0.015)


def test_a_503_is_sent_again_once_a_search_finds_nothing(leap):
    leap.faults["submit"].append(503)
    leap.faults["search"].extend([503, "drop", "blank"])
    solve(solver := solver_for(leap), 1)
    sent = [kind for kind in leap.events if kind in ("submit", "search")]
    assert sent == ["submit", *["search"] * 4, "submit"]
    assert_settled(leap, solver, 1)


def test_a_lost_retry_is_not_taken_for_the_try_that_failed(leap):
    leap.fates.append("offline")
    leap.faults["submit"].extend([None, Late(504)])
    solve(solver := solver_for(leap), 1)
    assert leap.statuses() == ["FAILED", "COMPLETED"]
    assert_settled(leap, solver, 1)


@pytest.mark.parametrize(
    ("alone", "fault"), [(False, 429), (False, 503), (True, 429), (True, 503), (True, "offline")]
)
def test_a_refusal_is_free_and_retried_but_not_for_ever(leap, alone, fault):
    queue = leap.fates if alone else leap.faults["submit"]
    queue.extend([fault] * 2)
    solve(solver := solver_for(leap, retries=2), 3)
    queue.extend([fault] * 9)
    with pytest.raises(SolverError, match=f"after 3 tries.*{fault}"):
        solver.sample(TRIANGLE)
    assert len(queue) == 6
    assert_settled(leap, solver, 3)


def test_a_connection_that_was_never_made_is_free_and_retried(leap):
    with dwave(leap) as solver:
        solver.sample(TRIANGLE)
        leap.shutdown()
        leap.socket.close()
        with pytest.raises(SolverError, match="after 4 tries"):
            solver.sample(TRIANGLE)
    assert_settled(leap, solver, 1)


@pytest.mark.parametrize("fate", ["failed", "cancelled", 400])
@pytest.mark.parametrize("position", [0, 24])
def test_a_job_that_fails_for_good_cancels_the_rest_at_once(leap, fate, position):
    leap.fates.extend(["endless"] * position + [fate] + ["endless"] * 24)
    solver = solver_for(leap, timeout=np.inf)
    with pytest.raises(SolverError, match=r"Internal trouble|cancelled elsewhere|HTTP 400"):
        solve(solver, 25)
    assert set(leap.statuses()) <= {"CANCELLED", "FAILED"}
    assert solver.num_jobs == leap.statuses().count("CANCELLED") >= 19


@pytest.mark.parametrize("faults", [1, 99])
def test_a_cancellation_is_retried_and_its_failure_reported(leap, faults):
    leap.fates.extend(["endless", "running"])
    leap.faults["cancel"].extend([429] * faults)
    solver = solver_for(leap, timeout=0.05)
    with pytest.raises(SolverError, match="timeout") as failure:
        solve(solver, 2)
    assert ("could not be cancelled: job0, job1" in str(failure.value)) == (faults > 1)
    assert leap.statuses() == ["PENDING" if faults > 1 else "CANCELLED", "IN_PROGRESS"]
    assert solver.num_jobs == 2


@pytest.mark.parametrize("during", ["submit", "poll"])
def test_ctrl_c_cancels_the_jobs(leap, during):
    def interrupt():
        while during not in leap.events and not leap.closing.wait(0.005):
            pass
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    leap.fates.extend(["endless"] * 2)
    leap.faults["submit"].append(Late("stall") if during == "submit" else None)
    solver, thread = solver_for(leap), threading.Thread(target=interrupt)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        solve(solver, 2)
    thread.join()
    assert (leap.statuses(), solver.num_jobs) == (["CANCELLED"] * 2, 2)


@pytest.mark.parametrize("timeout", [np.inf, 1e300])
@pytest.mark.parametrize("strategy", ["long-polling", "backoff"])
def test_a_wait_may_be_endless(leap, timeout, strategy):
    leap.fates.append(0.15)
    solve(solver := solver_for(leap, timeout=timeout, poll_strategy=strategy), 1)
    assert_settled(leap, solver, 1)
    assert strategy == "backoff" or leap.events.count("poll") == 1


def test_the_wait_that_the_service_asks_for_is_kept(leap, monkeypatch):
    monkeypatch.setattr(jobs.time, "sleep", (waits := []).append)
    leap.faults["submit"].extend([429] * 3)
    leap.retry_after = 3
    solve(solver_for(leap, retry_delay=1), 1)
    assert waits == [3, 3, 4]


def test_a_charge_past_the_estimate_and_the_budget_is_reported(leap, caplog):
    leap.markup = 10
    solve(solver := solver_for(leap, budget=0.1), 1)
    assert "0.17 s of the budget of 0.1 s are now spent" in caplog.text
    with pytest.raises(BudgetError):
        solve(solver, 1)
    assert_settled(leap, solver, 1)


def test_threads_share_a_connection_and_more_jobs_than_one_poll_takes(leap):
    with solver_for(leap, num_reads=1) as solver, ThreadPoolExecutor(2) as pool:
        list(pool.map(solve, [solver] * 2, [103, 5]))
    assert_settled(leap, solver, 108)


@pytest.mark.parametrize("leap", ["hybrid"], indirect=True)
def test_the_hybrid_solver_is_as_careful(leap, monkeypatch):
    monkeypatch.setattr(jobs.time, "sleep", lambda _: None)
    leap.faults["connect"].append(503)
    leap.faults["upload"].extend([503] * 3)
    leap.faults["submit"].append(Late(504))
    leap.faults["download"].append("cut")
    solve(solver := dwave(leap, "hybrid"), 2)
    leap.faults["upload"].extend([403] * 99)
    with pytest.raises(SolverError, match="HTTP 403"):
        solve(solver, 2)
    assert (leap.statuses(), solver.num_jobs) == (["COMPLETED"] * 2, 2)


def test_the_account_holds_under_any_mixture_of_faults(leap):
    random, outcomes = np.random.default_rng(0), Counter()
    faults = [429, 500, 503, 504, 400, "drop", "cut", "garbage"]
    late = [Late(fault) for fault in (500, 503, 504, "drop", "cut", "garbage", "short")]

    def some(choices, share):
        return [
            choices[k] if random.random() < share else None
            for k in random.integers(len(choices), size=9)
        ]

    with solver_for(leap, budget=np.inf) as solver:
        for _ in range(60):
            leap.fates.clear()
            leap.faults.clear()
            leap.fates.extend(some(["offline", "offline", "failed", 429, 0.01], 0.2))
            leap.faults["submit"].extend(some(faults + 2 * late, 0.5))
            for kind in ("poll", "search", "download", "cancel"):
                leap.faults[kind].extend(some(faults, 0.3))
            try:
                solve(solver, 3)
                text = ""
            except SolverError as error:
                text = str(error)
            outcomes[bool(text)] += 1
            with leap.lock:
                left = [leap.jobs[name] for name in leap.waiting]
                assert all(job["id"] in text or job["label"] in text for job in left)
                leap.waiting = {name: (0, *rest) for name, (_, *rest) in leap.waiting.items()}
                leap.advance()
            billed = [job["label"] for job in leap.jobs.values() if job["status"] == "COMPLETED"]
            assert len(set(billed)) == len(billed) <= solver.num_jobs
            assert leap.microseconds / 1e6 <= solver.seconds_used + 1e-9
    assert min(outcomes[False], outcomes[True]) > 10
