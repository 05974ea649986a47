"""The `lowdim` command. Its flags are public, and its Python names are not."""

import errno
import io
import os
import stat
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from lowdim._runtime.extras import needing
from lowdim.cli._arguments import EXPLORING, parse_arguments
from lowdim.cli._report import in_flags, naming_flags, say, show_warning


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    arguments = parse_arguments(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    try:
        with warnings.catch_warnings(), naming_flags(), needing("cli"):
            warnings.showwarning = show_warning
            module = "_explore" if arguments.command in EXPLORING else "_commands"
            getattr(import_module(f"lowdim.cli.{module}"), arguments.command)(arguments)
            sys.stdout.flush()
    except KeyboardInterrupt:
        say("error", "interrupted.")
        return 130
    except ImportError as error:
        say("error", str(error))
    except MemoryError:
        say("error", "out of memory; use fewer rows or columns, or a float32 .npy file.")
    except (ValueError, TypeError, OSError, RuntimeError) as error:
        if _is_broken_pipe(error):
            # The reader has gone, as after `| head`. Python must not flush to it again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        say("error", in_flags(str(error)))
    else:
        return 0
    return 1


def _is_broken_pipe(error: Exception) -> bool:
    """Windows reports one as an invalid argument. For a bad file name it would name the file."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        is_piped = stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
        return is_piped and error.filename is None and error.winerror is None
    return isinstance(error, BrokenPipeError)
