"""Starts the `lowdim` command. It stands outside the package, whose import takes a second."""

import sys


def main() -> int:
    try:
        from lowdim import cli

        return cli.main()
    except KeyboardInterrupt:
        print("error: interrupted.", file=sys.stderr)
        return 130
