"""`pyqboost install-julia`."""

from argparse import Namespace

from pyqboost._julia import find_or_install


def run(options: Namespace) -> None:
    print(find_or_install())
