"""The picture of each guide: what its first lines of Python write. Arguments choose guides."""

import contextlib
import re
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from cases_explore import opened
from pictures import DOCS

#: What is clicked before a page's picture is taken.
CLICKS = {"images": "#clusters tr:nth-child(3) td button"}
SIZE = (900, 600)


def draw(guide: Path) -> None:
    code = re.findall(r"^```python\n(.*?)^```$", guide.read_text("utf-8"), re.M | re.S)[0]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        exec(code, {})
        for page in Path(folder).glob("*.html"):
            with opened(page, (1200, 880)) as (chrome, _):
                if guide.stem in CLICKS:
                    chrome.find_element("css selector", CLICKS[guide.stem]).click()
                time.sleep(2)  # The names and thumbnails follow the map.
                chrome.save_screenshot("page.png")
        (written,) = Path(folder).glob("*.png")
        picture = Image.open(written).convert("RGB")
    picture.thumbnail(SIZE, Image.Resampling.LANCZOS)
    picture = picture.quantize(256, Image.Quantize.FASTOCTREE)
    picture.save(DOCS / "images" / f"guide-{guide.stem}.png", optimize=True)


if __name__ == "__main__":
    for guide in [DOCS / f"{name}.md" for name in sys.argv[1:]] or sorted(DOCS.glob("*.md")):
        if f"images/guide-{guide.stem}.png" in guide.read_text("utf-8"):
            draw(guide)
