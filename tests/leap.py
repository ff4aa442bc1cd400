"""A loopback stand-in for D-Wave's service, which enforces the documented limits."""

import base64
import json
import threading
import zlib
from collections import deque
from hashlib import md5
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import dimod
import numpy as np
from dwave.cloud.testing import mocks
from dwave.graphs import pegasus_graph, zephyr_graph

from pyqboost.problems import Problem
from pyqboost.samplers import SimulatedAnnealingSampler

TOKEN = "DEV-0123456789secret"
PROGRAMMING, EACH_READ, RUN_LIMIT = 15_000, 100, 1_000_000  # microseconds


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


class Leap(ThreadingHTTPServer):
    """`faults` say what becomes of the next submissions: None, an HTTP code, or a job's fate."""

    daemon_threads = False

    def __init__(self, solver):
        super().__init__(("127.0.0.1", 0), Handler)
        self.solver, self.faults, self.jobs, self.events = solver, deque(), {}, []
        self.uploads, self.microseconds, self.lock = {}, 0, threading.Lock()
        address = f"http://127.0.0.1:{self.server_port}/"
        self.config = {
            **dict.fromkeys(["endpoint", "metadata_api_endpoint", "leap_api_endpoint"], address),
            **{
                "config_file": False,
                "cache_enabled": False,
                "token": TOKEN,
                "poll_strategy": "backoff",
            },
        }

    def anneal(self, job):
        facts, settings = self.solver["properties"], job["params"]
        fields, values = decode(job["data"]["lin"]), decode(job["data"]["quad"])
        qubits = np.array(facts["qubits"])[~np.isnan(fields)]
        fields, couplers = fields[~np.isnan(fields)], np.array(facts["couplers"])
        ends = np.searchsorted(qubits, couplers[np.isin(couplers, qubits).all(axis=1)])
        reads, sums = settings["num_reads"], np.bincount(ends.ravel(), values.repeat(2))
        time = PROGRAMMING + reads * (EACH_READ + settings.get("annealing_time", 0))
        for name, found in [
            ("h_range", fields),
            ("j_range", values),
            ("per_qubit_coupling_range", sums),
            ("per_group_coupling_range", sums),
            ("num_reads_range", np.array(reads)),
            ("problem_run_duration_range", np.array(time)),
        ]:
            low, high = facts.get(name, (-np.inf, np.inf))
            if ((found < low) | (found > high)).any():
                raise ValueError(f"the problem is outside {name}")
        problem = Problem.from_terms(fields, *ends.T, values, vartype="SPIN")
        found = SimulatedAnnealingSampler().sample(problem, num_reads=reads, num_sweeps=100, seed=0)
        record = found.aggregate().record
        self.microseconds += time
        return {
            "format": "qp",
            "num_variables": facts["num_qubits"],
            "active_variables": encode(qubits.astype("<i4")),
            "energies": encode(record.energy.astype("<f8")),
            "num_occurrences": encode(record.num_occurrences.astype("<i4")),
            "solutions": encode(np.packbits(record.sample > 0, axis=1)),
            "timing": {"qpu_access_time": time},
        }

    def solve_hybrid(self, job):
        model = dimod.BQM.from_file(self.uploads[job["data"]["data"]])
        found = dimod.ExactSolver().sample(model).truncate(1)
        found.info["charge_time"] = job["params"]["time_limit"] * 1e6
        return {"format": "bq", "data": found.to_serializable()}

    def accept(self, job, fate):
        record = {"id": f"job{len(self.jobs)}", "type": job["type"], "status": "PENDING"}
        try:
            if fate in ("offline", "failed"):
                raise ValueError("Solver is offline" if fate == "offline" else "Internal trouble")
            if fate != "endless":
                answer = self.solve_hybrid(job) if job["type"] == "bqm" else self.anneal(job)
                record.update(status="COMPLETED", answer=answer)
        except ValueError as error:
            record.update(status="FAILED", error_message=str(error))
        self.jobs[record["id"]] = record
        return {"id": record["id"], "type": job["type"], "status": "PENDING"}

    def route(self, verb, path, query, body):
        if path[0] == "solvers":
            return 200, [self.solver] if len(path) == 2 else self.solver
        if path[0] == "bqm":
            name = path[2] if len(path) > 2 else f"upload{len(self.uploads)}"
            self.uploads[name] = body if verb == "PUT" else self.uploads.get(name)
            parts = (
                [{"part_number": 1, "checksum": md5(self.uploads[name]).hexdigest()}]
                if self.uploads[name]
                else []
            )
            return 200, {"id": name, "status": "UPLOAD_IN_PROGRESS", "parts": parts}
        if verb == "POST":
            fate = self.faults.popleft() if self.faults else None
            if isinstance(fate, int):
                return fate, {"error_code": fate, "error_msg": "refused"}
            return 200, [self.accept(job, fate) for job in json.loads(body)]
        if verb == "DELETE":
            for name in json.loads(body):
                self.jobs[name]["status"] = "CANCELLED"
            return 200, []
        if len(path) == 1:
            return 200, [self.jobs[name] for name in query["id"][0].split(",")]
        return 200, self.jobs[path[1]]


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "deflate":
            body = zlib.decompress(body)
        url, status, reply = urlsplit(self.path), 401, {}
        if self.headers.get("X-Auth-Token") == TOKEN:
            with self.server.lock:
                path = url.path.strip("/").split("/")
                self.server.events.append((self.command, path[0]))
                status, reply = self.server.route(self.command, path, parse_qs(url.query), body)
                reply = json.dumps(reply)
        self.send_response(status)
        self.send_header("Content-Type", self.headers.get("Accept", "application/json"))
        self.send_header("Content-Length", len(str(reply)))
        self.end_headers()
        self.wfile.write(str(reply).encode())

    do_GET = do_POST = do_PUT = do_DELETE = handle_any

    def log_message(self, *_):
        pass
