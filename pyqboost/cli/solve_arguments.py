"""The arguments of `pyqboost solve`."""

from argparse import ArgumentParser

_FORMATS = ["qbsolv", "gset", "orlib", "biqmac", "ising", "qubo", "dimod", "mtx", "npy", "npz"]


def add_solve_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE")
    add("--format", choices=_FORMATS, help="needed where the file cannot tell")
    add(
        "--solver",
        choices=["auto", "anneal", "tabu", "quantum", "exact"],
        help="default: auto, or anneal if --reads or --sweeps is given",
    )
    add("--maximize", action="store_true", help="even if the format asks for a minimum")
    add("--problem", type=int, metavar="K", help="of a file with several, from 1 (default: all)")
    add("--reads", type=int, metavar="N", help="independent runs")
    add("--sweeps", type=int, metavar="N", help="the length of an anneal")
    add(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help="for each problem; alone, it is all used",
    )
    add(
        "--effort",
        type=float,
        help="a limit on work, in rough seconds, that gives repeatable answers",
    )
    add("--target", type=float, metavar="VALUE", help="stop at this value of the file's objective")
    add("--seed", type=int, default=0, help="default: 0")
    add("--json", action="store_true", help="print a JSON object for each problem")
