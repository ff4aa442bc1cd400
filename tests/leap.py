"""A loopback stand-in for D-Wave's service, which enforces the documented limits."""

import base64
import json
import threading
import time
import zlib
from collections import defaultdict, deque, namedtuple
from contextlib import suppress
from hashlib import md5
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import dimod
import numpy as np
from dwave.cloud.testing import mocks
from dwave.graphs import pegasus_graph, zephyr_graph

from pyqboost.hardware import DWave
from pyqboost.problems import Problem
from pyqboost.samplers import SimulatedAnnealingSampler

TOKEN = "DEV-0123456789secret"
PROGRAMMING, EACH_READ, RUN_LIMIT = 15_000, 100, 1_000_000  # microseconds
TRIANGLE = dimod.BQM({}, dict.fromkeys(["ab", "bc", "ca"], 1000), 0, "SPIN")


def qpu(family, seed=0):
    """A small working graph with holes."""
    graph = pegasus_graph(5) if family == "pegasus" else zephyr_graph(3)
    random = np.random.default_rng(seed)
    graph.remove_nodes_from([v for v in graph if random.random() < 0.02])
    graph.remove_edges_from([e for e in graph.edges if random.random() < 0.002])
    limit = "per_qubit_coupling_range" if family == "pegasus" else "per_group_coupling_range"
    return mocks.structured_solver_data(
        name=f"mock_{family}",
        graph_id=f"{family}{seed}",
        qubits=sorted(graph),
        couplers=sorted(map(sorted, graph.edges)),
        topology={"type": family, "shape": [5] if family == "pegasus" else [3, 4]},
        num_qubits=max(graph) + 1,
        problem_run_duration_range=[0, RUN_LIMIT],
        problem_timing_data=mocks.qpu_problem_timing_data(),
        parameters=dict.fromkeys(["num_reads", "auto_scale", "answer_mode", "annealing_time"], ""),
        **{limit: [-4.0, 3.0]},
    )


def decode(text):
    return np.frombuffer(base64.b64decode(text), "<f8")


def encode(array):
    return base64.b64encode(array.tobytes()).decode()


# The server does as it was asked, and only then does the request meet the fault.
Late = namedtuple("Late", "fault")
BREAKS = ("drop", "stall", "cut", "garbage")


class Leap(ThreadingHTTPServer):
    """`faults` holds a queue for each kind of request, and `fates` one for the jobs submitted.

    The kinds are "connect", "upload", "submit", "poll", "search", "download" and "cancel". A fault
    is None, an HTTP code, one of `BREAKS`, "blank" for a reply of ``{}``, or `Late`, which also
    takes "short" for a reply that lacks a job. A fate is None, "offline", "failed", "cancelled",
    "endless", "running", the seconds that a job takes as a float, or an HTTP code for it alone.
    """

    daemon_threads = False

    def __init__(self, solver):
        super().__init__(("127.0.0.1", 0), Handler)
        self.solver, self.faults, self.fates = solver, defaultdict(deque), deque()
        self.jobs, self.submitted, self.waiting, self.uploads = {}, [], {}, {}
        self.events, self.microseconds, self.markup, self.retry_after = [], 0, 1, None
        self.lock, self.closing = threading.Condition(), threading.Event()
        address = f"http://127.0.0.1:{self.server_port}/"
        self.config = {
            **dict.fromkeys(["endpoint", "metadata_api_endpoint", "leap_api_endpoint"], address),
            **{"config_file": False, "cache_enabled": False, "token": TOKEN},
        }

    def statuses(self):
        return [job["status"] for job in self.jobs.values()]

    def anneal(self, job):
        facts, settings = self.solver["properties"], job["params"]
        fields, values = decode(job["data"]["lin"]), decode(job["data"]["quad"])
        qubits = np.array(facts["qubits"])[~np.isnan(fields)]
        fields, couplers = fields[~np.isnan(fields)], np.array(facts["couplers"])
        ends = np.searchsorted(qubits, couplers[np.isin(couplers, qubits).all(axis=1)])
        reads, sums = settings["num_reads"], np.bincount(ends.ravel(), values.repeat(2))
        duration = PROGRAMMING + reads * (EACH_READ + settings.get("annealing_time", 0))
        for name, found in [
            ("h_range", fields),
            ("j_range", values),
            ("per_qubit_coupling_range", sums),
            ("per_group_coupling_range", sums),
            ("num_reads_range", np.array(reads)),
            ("problem_run_duration_range", np.array(duration)),
        ]:
            low, high = facts.get(name, (-np.inf, np.inf))
            if ((found < low) | (found > high)).any():
                raise ValueError(f"the problem is outside {name}")
        problem = Problem.from_terms(fields, *ends.T, values, vartype="SPIN")
        found = SimulatedAnnealingSampler().sample(problem, num_reads=reads, num_sweeps=100, seed=0)
        record = found.aggregate().record
        self.microseconds += self.markup * duration
        return {
            "format": "qp",
            "num_variables": facts["num_qubits"],
            "active_variables": encode(qubits.astype("<i4")),
            "energies": encode(record.energy.astype("<f8")),
            "num_occurrences": encode(record.num_occurrences.astype("<i4")),
            "solutions": encode(np.packbits(record.sample > 0, axis=1)),
            "timing": {"qpu_access_time": self.markup * duration},
        }

    def solve_hybrid(self, job):
        model = dimod.BQM.from_file(self.uploads[job["data"]["data"]])
        found = dimod.ExactSolver().sample(model).truncate(1)
        found.info["charge_time"] = job["params"]["time_limit"] * 1e6
        return {"format": "bq", "data": found.to_serializable()}

    def advance(self):
        """Run the jobs that are due."""
        for name, (due, job, fate) in list(self.waiting.items()):
            if due > time.monotonic():
                continue
            del self.waiting[name]
            try:
                if fate in ("offline", "failed"):
                    raise ValueError(
                        "Solver is offline" if fate == "offline" else "Internal trouble"
                    )
                if fate == "cancelled":
                    self.jobs[name]["status"] = "CANCELLED"
                    continue
                answer = self.solve_hybrid(job) if job["type"] == "bqm" else self.anneal(job)
                self.jobs[name].update(status="COMPLETED", answer=answer)
            except ValueError as error:
                self.jobs[name].update(status="FAILED", error_message=str(error))

    def accept(self, job):
        fate = self.fates.popleft() if self.fates else None
        if isinstance(fate, int):
            return {"error_code": fate, "error_msg": "refused"}
        name, status = f"job{len(self.jobs)}", "IN_PROGRESS" if fate == "running" else "PENDING"
        self.jobs[name] = {"id": name, "status": status, "label": job.get("label")}
        self.jobs[name].update(type=job["type"], solver=job["solver"])
        self.submitted.append(job)
        seconds = np.inf if fate in ("endless", "running") else fate if type(fate) is float else 0
        self.waiting[name] = time.monotonic() + seconds, job, fate
        return self.status(name)

    def status(self, name):
        return {key: value for key, value in self.jobs[name].items() if key != "answer"}

    def poll(self, names, seconds):
        """Hold the reply until one of the jobs has ended."""
        deadline = time.monotonic() + seconds
        while self.waiting.keys() >= set(names) and time.monotonic() < deadline:
            if self.closing.is_set():
                break
            self.lock.wait(0.005)
            self.advance()
        return list(map(self.status, names))

    def cancel(self, name):
        if self.jobs[name]["status"] == "PENDING":
            del self.waiting[name]
            self.jobs[name]["status"] = "CANCELLED"
            return self.status(name)
        return {"error_code": 202 if name in self.waiting else 409, "error_msg": "too late"}

    def upload(self, verb, path, body):
        name = path[2] if len(path) > 2 else f"upload{len(self.uploads)}"
        self.uploads[name] = data = body if verb == "PUT" else self.uploads.get(name)
        parts = [{"part_number": 1, "checksum": md5(data).hexdigest()}] if data else []
        return {"id": name, "status": "UPLOAD_IN_PROGRESS", "parts": parts}

    def route(self, verb, path, query, body):
        """The kind of request, and a function that serves it."""
        if path[0] == "solvers":
            return "connect", lambda: [self.solver] if len(path) == 2 else self.solver
        if path[0] == "bqm":
            return "upload", lambda: self.upload(verb, path, body)
        if verb == "POST":
            return "submit", lambda: list(map(self.accept, json.loads(body)))
        if verb == "DELETE":
            return "cancel", lambda: list(map(self.cancel, json.loads(body)))
        if "label" in query:
            names = [name for name, job in self.jobs.items() if job["label"] == query["label"]]
            return "search", lambda: list(map(self.status, names))
        if "id" in query:
            return "poll", lambda: self.poll(query["id"].split(","), int(query.get("timeout", 0)))
        return "download", lambda: self.jobs[path[1]]

    def serve(self, *request):
        """The fault that the request meets, and the reply that it would have had."""
        with self.lock:
            self.advance()
            kind, serve = self.route(*request)
            self.events.append(kind)
            fault = self.faults[kind].popleft() if self.faults[kind] else None
            reply = serve() if fault is None or isinstance(fault, Late) else {}
            return getattr(fault, "fault", fault), json.dumps(reply)


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "deflate":
            body = zlib.decompress(body)
        url, fault = urlsplit(self.path), 401
        if self.headers.get("X-Auth-Token") == TOKEN:
            path, query = url.path.strip("/").split("/"), dict(parse_qsl(url.query))
            fault, reply = self.server.serve(self.command, path, query, body)
        if fault == "stall":
            self.rfile.read()  # until the client hangs up
        if fault in ("stall", "drop"):
            return
        if isinstance(fault, int):
            reply = json.dumps({"error_code": fault, "error_msg": "refused"})
        elif fault == "garbage":
            reply = "<html>"
        elif fault == "short":
            reply = json.dumps(json.loads(reply)[1:])
        with suppress(ConnectionError):
            self.send_response(fault if isinstance(fault, int) else 200)
            self.send_header("Content-Type", self.headers.get("Accept", "application/json"))
            self.send_header("Content-Length", len(reply) + (fault == "cut"))
            if self.server.retry_after:
                self.send_header("Retry-After", self.server.retry_after)
            self.end_headers()
            self.wfile.write(reply.encode())

    do_GET = do_POST = do_PUT = do_DELETE = handle_any

    def log_message(self, *_):
        pass


def dwave(leap, mapping="chains", **settings):
    return DWave(mapping, **{"num_reads": 20, "retry_delay": 0.001, **leap.config, **settings})
