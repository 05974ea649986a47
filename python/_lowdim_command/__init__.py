"""Starts the `lowdim` command. It stands outside the package, whose import takes a second."""

import gc
import sys


def main() -> int:
    try:
        # Modules make no garbage, and searching them for it takes a quarter of their time.
        gc.disable()
        from lowdim import cli

        gc.freeze()
        gc.set_threshold(100_000)
        gc.enable()
        return cli.main()
    except KeyboardInterrupt:
        print("error: interrupted.", file=sys.stderr)
        return 130
