"""The `pyqboost` command. Each subcommand's module is imported only when it runs."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from pyqboost._text import printable
from pyqboost.cli.parser import build_parser


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error).strip() or type(error).__name__


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"pyqboost: {printable(message)}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    if arguments is None:
        # As a program of its own, it also removes its unfinished file when asked to end.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with warnings.catch_warnings(action="default", category=UserWarning):
            warnings.showwarning = _show_warning
            import_module(f"pyqboost.cli.{options.command.replace('-', '_')}").run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain again as it closes the stream.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (ValueError, OSError, ImportError, MemoryError, RuntimeError) as error:
        print(f"pyqboost: error: {_cause(error)}", file=sys.stderr)
        return 1
    return 0
