"""Carries a request to the Julia package's `respond`, in a child process or through juliacall."""

import atexit
import multiprocessing
import os
import select
import struct
import subprocess
import sys
import tempfile
import threading
from functools import cache
from typing import IO, Any

from pyqboost import _julia

_LENGTH = struct.Struct("=q")


class _Child:
    """One Julia for this process. It ends with its input, or with its parent if it is busy."""

    def __init__(self) -> None:
        program = _julia.find()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [
                *(program, f"--project={_julia.PACKAGE}", "--startup-file=no", "--threads=1"),
                *("-e", "import QBoost; QBoost.serve()"),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            bufsize=0,
            env={**os.environ, "JULIA_LOAD_PATH": "@:@stdlib", "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is Python's to handle
        )
        assert self.process.stdin
        assert self.process.stdout
        self._input: IO[bytes] = self.process.stdin
        self._output: IO[bytes] = self.process.stdout

    def _read(self, size: int) -> bytes:
        data, waiter = b"", select.poll()
        waiter.register(self._output, select.POLLIN)
        while len(data) < size:
            # Libraries such as Polars make a blocked read deaf to Ctrl-C, so we wake up often.
            if not waiter.poll(100):
                continue
            if not (part := self._output.read(min(size - len(data), 2**20))):
                raise EOFError
            data += part
        return data

    def ask(self, request: bytes) -> bytes:
        left = memoryview(_LENGTH.pack(len(request)) + request)
        while left:
            left = left[self._input.write(left) :]
        return self._read(*_LENGTH.unpack(self._read(_LENGTH.size)))

    def close_pipes(self) -> None:
        for stream in (self._input, self._output, self._errors):
            stream.close()

    def stop(self) -> str:
        """Returns the end of what Julia wrote to its standard error."""
        self.process.kill()
        self.process.wait()
        self._errors.seek(0)
        errors = self._errors.read()[-2000:].decode(errors="replace")
        self.close_pipes()
        return errors


_child: _Child | None = None
_lock = threading.Lock()
_forked = False


@atexit.register
def _stop_child() -> str:
    global _child
    child, _child = _child, None
    return child.stop() if child else ""


def _after_fork() -> None:
    """The parent's Julia is not ours, and our copies of its pipes would keep it alive."""
    global _child, _lock, _forked
    if _child:
        _child.close_pipes()
        _child.process.returncode = 0
    _child, _lock, _forked = None, threading.Lock(), True


os.register_at_fork(after_in_child=_after_fork)


def _ask_child(request: bytes) -> bytes:
    global _child
    with _lock:
        for _ in range(2):
            _child = _child or _Child()
            try:
                return _child.ask(request)
            except (EOFError, BrokenPipeError):
                errors = _stop_child()
            except BaseException:
                # The reply would be mistaken for the next request's.
                _stop_child()
                raise
    raise RuntimeError(f"Julia stopped twice without an answer. It said:\n{errors}")


@cache
def _in_process() -> Any:
    try:
        from juliacall import Main
    except ImportError as error:
        raise ImportError("bridge='juliacall' needs juliacall: pip install juliacall") from error
    except Exception as error:
        raise RuntimeError(f"juliacall could not start Julia: {error}") from error
    # A program that started Julia itself may be in a project that lacks the package.
    Main.seval("path -> push!(LOAD_PATH, path)")(str(_julia.PACKAGE))
    Main.seval("import QBoost")
    return Main.seval("request -> pybytes(QBoost.respond(Vector{UInt8}(request)))")


def respond(request: bytes, bridge: str | None) -> bytes:
    bridge = bridge or os.environ.get("PYQBOOST_JULIA_BRIDGE")
    if bridge not in (None, "", "child", "juliacall"):
        raise ValueError(f"bridge must be 'child' or 'juliacall', not {bridge!r}")
    # A Julia inside Python hangs when other threads call it, and crashes after a fork.
    forked = _forked or multiprocessing.parent_process() is not None
    safe = threading.current_thread() is threading.main_thread() and not forked
    running = getattr(sys.modules.get("juliacall"), "Main", None) is not None
    if safe and (bridge == "juliacall" or (not bridge and running)):
        return bytes(_in_process()(request))
    return _ask_child(request)
