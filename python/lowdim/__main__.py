"""`python -m lowdim` is the command `lowdim`."""

import sys

from _lowdim_command import main

sys.exit(main())
