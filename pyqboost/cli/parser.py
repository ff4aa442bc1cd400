"""The command line's arguments."""

from argparse import Action, ArgumentParser, BooleanOptionalAction
from typing import Any

import pyqboost
from pyqboost.cli.solve_arguments import add_solve_arguments


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"pyqboost {pyqboost.__version__} ({pyqboost.isa()} kernels)")
        parser.exit()


def _add_table(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a CSV, Excel or Parquet file, or - for input")
    group = parser.add_argument_group("reading the table (found from the file unless given)")
    group.add_argument(
        "--header", action=BooleanOptionalAction, help="whether it names its columns"
    )
    group.add_argument("--separator", metavar="CHARACTER", help="between cells; 'tab' for a tab")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ','")
    group.add_argument("--encoding", default="utf-8-sig", help="default: UTF-8")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook")
    group.add_argument(
        "--no-quotes", dest="quotes", action="store_false", help='" is ordinary text'
    )


def _add_scoring(parser: ArgumentParser) -> None:
    _add_model(parser)
    _add_table(parser)
    parser.add_argument(
        "--force", action="store_true", help="go on if a column is unlike training's"
    )


def _add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("--size", type=int, metavar="N", help="after fit --every-size: use N rules")


def _add_columns(parser: ArgumentParser, option: str, purpose: str) -> None:
    parser.add_argument(option, action="append", default=[], metavar="COLUMN,...", help=purpose)


def _add_jobs(parser: ArgumentParser) -> None:
    parser.add_argument("-j", "--jobs", type=int, default=-1, help="threads (default: every core)")


def _add_search(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--solver", default="tabu", help="tabu (default), auto, anneal, quantum, exact or neal")
    add("--seed", type=int, default=0, help="default: 0")
    _add_jobs(parser)


def _add_fit(parser: ArgumentParser) -> None:
    _add_table(parser)
    add = parser.add_argument
    add("--target", required=True, metavar="COLUMN", help="a name, or a position from 0 (-1: last)")
    add("-o", "--output", required=True, metavar="MODEL", help="the JSON file to write")
    _add_columns(parser, "--columns", "use only these")
    _add_columns(parser, "--drop", "leave these out")
    _add_columns(parser, "--keep", "use these even if they look like identifiers or dates")
    _add_columns(parser, "--categories", "these hold categories, even if they look like numbers")
    _add_columns(parser, "--id", "leave these out, and have predict repeat them")
    _add_columns(parser, "--rising", "the risk or prediction may only rise with these")
    _add_columns(parser, "--falling", "the risk or prediction may only fall with these")
    add("--task", choices=["classification", "regression"], help="default: found from the target")
    add("--loss", choices=["squared_error", "poisson"], help="of a regression; implies it")
    add("--weight", metavar="COLUMN", help="how many rows each row counts as")
    add("--exposure", metavar="COLUMN", help="the target is a count over this; implies poisson")
    add("--positive", metavar="LABEL", help="the class whose risk is scored (default: the last)")
    add("--report", metavar="HTML", help="write a report there; implies --every-size")
    add("--every-size", action="store_true", help="keep the best model at each size, for --size")
    add("--scheduler", metavar="ADDRESS", help="train on this Dask cluster, from Parquet files")
    add("--max-learners", type=int, metavar="N", help="rules (default: as many as pay, up to 48)")
    add("--max-conditions", type=int, default=3, metavar="N", help="in one rule (default: 3)")
    add("--weight-bits", type=int, metavar="N", help="default: 4; regression: 6; paper: 1")
    add("--window", type=int, default=52, metavar="N", help="variables in a QUBO (default: 52)")
    add("--algorithm", choices=["newton", "paper"], default="newton")
    add("--weak-learner", choices=["stump", "histogram", "precomputed"], default="stump")
    add("--class-weight", choices=["balanced"])
    _add_search(parser)


def _add_predict(parser: ArgumentParser) -> None:
    _add_scoring(parser)
    _add_columns(parser, "--id", "repeat these in the output (default: as in fit)")
    parser.add_argument("-o", "--output", metavar="CSV", help="default: standard output")
    _add_jobs(parser)


def _add_explain(parser: ArgumentParser) -> None:
    _add_scoring(parser)
    add = parser.add_argument
    add("--row", type=int, action="append", metavar="N", help="from 1; may repeat (default: all)")
    _add_columns(parser, "--id", "name each row by these (default: as in fit)")
    _add_jobs(parser)


def _add_evaluate(parser: ArgumentParser) -> None:
    _add_scoring(parser)
    parser.add_argument("--target", metavar="COLUMN", help="default: as in fit")
    parser.add_argument("--report", metavar="HTML", help="write a report there")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    _add_jobs(parser)


def _add_show(parser: ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument("--csv", action="store_true", help="print the rules as CSV")


def _add_export(parser: ArgumentParser) -> None:
    _add_model(parser)
    add = parser.add_argument
    add("--format", choices=["c", "sql", "onnx"], type=str.lower, help="default: the file's ending")
    add("-o", "--output", metavar="FILE", help="default: standard output")
    add("--name", help="what starts each name in C (model), or the table that SQL reads (data)")
    add("--dialect", type=str.lower, help="sqlite (default), duckdb, postgresql, mysql or bigquery")


def _add_solve(parser: ArgumentParser) -> None:
    add_solve_arguments(parser)
    _add_jobs(parser)


def _add_train_detector(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("positives", metavar="POSITIVES", help="a folder of images, each cropped to one object")
    add("negatives", metavar="NEGATIVES", help="a folder of images with no object")
    add("-o", "--output", required=True, metavar="MODEL", help="the JSON file to write")
    add("--window-shape", type=int, nargs=2, metavar=("HEIGHT", "WIDTH"), help="default: found")
    add("--max-learners", type=int, default=100, metavar="N", help="in all (default: 100)")
    add("--max-stages", type=int, default=24, metavar="N", help="default: 24")
    add("--detection-rate", type=float, default=0.99, metavar="SHARE", help="a stage's (0.99)")
    add("--no-mirror", dest="mirror", action="store_false", help="mirror images are not objects")
    add("--algorithm", choices=["newton", "paper", "greedy"], default="newton")
    _add_search(parser)


def _add_detect(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("images", nargs="+", metavar="IMAGE")
    add("--min-scale", type=float, metavar="X", help="against the window's size (default: 0.8)")
    add("--max-scale", type=float, metavar="X", help="default: the whole image")
    add("--threshold", type=float, metavar="SCORE", help="lower finds more (default: 0)")
    add("--json", action="store_true", help="print JSON instead of CSV")
    add("--draw", metavar="FOLDER", help="write each image there, with its boxes")
    _add_jobs(parser)


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="pyqboost", description=pyqboost.__doc__)
    parser.add_argument("--version", action=_Version, nargs=0, help="show it, and the vector path")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add in (
        ("fit", "train a model on a table, and print its rules and score", _add_fit),
        ("predict", "write each row's prediction as CSV", _add_predict),
        ("show", "print a saved model's rules", _add_show),
        ("explain", "list the rules that hold for a row", _add_explain),
        ("evaluate", "score a model on labelled rows", _add_evaluate),
        ("export", "write a model as C, SQL or ONNX", _add_export),
        ("train-detector", "train a detector on folders of images", _add_train_detector),
        ("detect", "print the boxes of the objects in images", _add_detect),
        ("solve", "solve a QUBO, Ising or max-cut problem from a file", _add_solve),
        (
            "install-julia",
            "install Julia for embeddings unless it is there, and print its path",
            id,
        ),
    ):
        add(commands.add_parser(name, help=summary, description=summary))
    return parser
