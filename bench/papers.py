"""Repeat both papers' experiments, and write docs/papers.md and its figures."""

from pathlib import Path
from string import Template

import papers_lle
import papers_nndp
from pictures import DOCS


def main() -> None:
    template = Template(Path(__file__).with_name("papers_template.md").read_text(encoding="utf-8"))
    results = papers_nndp.results() | papers_lle.results()
    texts = {name: "\n\n".join(part.strip() for part in parts) for name, parts in results.items()}
    (DOCS / "papers.md").write_text(template.substitute(texts), encoding="utf-8")


if __name__ == "__main__":
    main()
