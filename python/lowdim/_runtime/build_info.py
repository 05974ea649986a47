"""What was built, and what it runs on."""

from typing import Any

from lowdim import _core
from lowdim._runtime.context import thread_count

#: pyproject.toml and CMakeLists.txt read this line.
__version__ = "0.2.0"


def build_info() -> dict[str, Any]:
    """Describe this installation.

    Returns
    -------
    dict
        ``version``; ``simd``, the level of the kernels in use, which the environment variable
        ``LOWDIM_SIMD`` can force; ``simd_available``, the levels that this processor can run;
        ``threads``, the number that ``n_jobs=None`` stands for; ``compiler`` and ``eigen``.

    Examples
    --------
    >>> import lowdim
    >>> "baseline" in lowdim.build_info()["simd_available"]
    True
    """
    return {"version": __version__, **_core.build_info(), "threads": thread_count(None)}
