"""Repeat both papers' experiments, and write docs/papers.md and its figures."""

import papers_lle
import papers_nndp
from pictures import DOCS

OPENING = """
# The papers' experiments

`python bench/papers.py` writes this page and its figures, with the `plot` extra installed. The data
sets are in `lowdim.datasets`.
"""


def main() -> None:
    parts = [OPENING, *papers_nndp.sections(), *papers_lle.sections()]
    text = "\n\n".join(part.strip() for part in parts)
    (DOCS / "papers.md").write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
