import sys

from pyqboost.cli import main

sys.exit(main())
