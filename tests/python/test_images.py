"""Images as files, bytes and arrays, from the input to the page."""

import base64
import io
import json
import pickle
import re
import shutil
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from pyarrow import parquet
from sklearn.datasets import load_digits, load_sample_images
from sklearn.metrics import adjusted_rand_score

import lowdim
from lowdim._features import images, pictures
from lowdim.cli import main
from lowdim.plot._page import document

DIGITS = load_digits()
SOME = np.flatnonzero(DIGITS.target < 3)[:150]
PIXELS, KINDS = (DIGITS.images[SOME] * 15).astype(np.uint8), DIGITS.target[SOME]
NAMES = [f"{kind}/{at:03}.png" for at, kind in enumerate(KINDS)]


def saved(picture, kind="PNG", **options):
    picture = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.html)[1])


def all_text(page):
    """With what is compressed."""
    packs = re.findall(r'"type": "json", "bytes": "(.*?)"', page.html)
    return page.html + "".join(zlib.decompress(base64.b64decode(p)).decode() for p in packs)


def thumbnail_of(page, row):
    packed = data_of(page)["thumbnails"]
    sheet, at = divmod(row, packed["across"] * packed["down"])
    whole = Image.open(io.BytesIO(base64.b64decode(packed["sheets"][sheet].partition(",")[2])))
    assert not whole.getexif() and "icc_profile" not in whole.info
    left, top = np.multiply(divmod(at, packed["across"])[::-1], packed["cell"])
    return np.asarray(whole.crop((left, top, *np.add((left, top), packed["size"]))), float)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    files = dict(zip(NAMES, map(saved, PIXELS), strict=True))
    litter = {".DS_Store": b"", "0/._000.png": b"", ".cache/a.png": b"", "notes.txt": b"a"}
    return write(tmp_path_factory.mktemp("private") / "digits", files | litter)


@pytest.fixture(scope="module")
def found(folder):
    return lowdim.explore(folder)


def test_a_folder_is_mapped_with_its_subfolders_as_labels(found, folder):
    rows = found.rows
    assert rows.index.tolist() == sorted(NAMES)
    assert rows["label"].tolist() == [name[0] for name in rows.index]
    assert adjusted_rand_score(rows["label"], rows["cluster"]) > 0.7
    assert "images: encoded on this machine by their pixels" in found.notes
    page = found.page()
    assert folder.parent.name not in all_text(page)
    for row in (0, 149):
        wanted = PIXELS[NAMES.index(rows.index[row])]
        assert np.abs(thumbnail_of(page, row) - wanted).mean() < 12


def test_the_command_gives_the_same_and_says_that_the_page_holds_pictures(
    found, folder, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(["explore", str(folder), "--table", "a.csv", "--save-model", "m.npz"]) == 0
    assert "a small picture of each image" in capsys.readouterr().err
    assert Path("digits-map.html").exists()
    assert_allclose(pd.read_csv("a.csv")["component1"], found.rows["component1"])
    assert main(["transform", "m.npz", str(folder / "1"), "-o", "b.csv"]) == 0
    assert (pd.read_csv("b.csv")["predicted_label"] == 1).mean() > 0.95
    assert main(["update", "m.npz", str(folder / "1")]) == 0
    assert folder.parent.name.encode() not in Path("m.npz").read_bytes()


def test_every_way_to_save_a_picture_gives_its_vector():
    grey = np.kron(PIXELS[0], np.ones((4, 5), np.uint8))
    picture, turned = Image.fromarray(grey), Image.Exif()
    turned[0x0112] = 6
    hidden = np.dstack([np.zeros((*grey.shape, 3), np.uint8), 255 - grey])
    same = [
        saved(picture.convert("RGB"), "TIFF"),
        saved(picture.convert("P")),
        saved(picture.convert("LA")),
        saved(picture, "WEBP", lossless=True),
        saved(grey.astype(np.uint16) * 257),
        saved(np.round(grey * (4095 / 255)).astype(np.uint16), "TIFF"),
        saved(grey.astype(np.float32) / 255, "TIFF"),
        saved(hidden),
        saved(picture.rotate(90, expand=True), exif=turned),
    ]
    lossy = [saved(picture.convert(mode), "JPEG", quality=95) for mode in ("L", "CMYK")]
    X = lowdim.explore([saved(grey), *same, *lossy, *map(saved, PIXELS[1:9])], encoder="pixels")
    assert_array_equal(X.vectors[1 : 1 + len(same)], [X.vectors[0]] * len(same))
    assert_allclose(X.vectors[1 + len(same) :][:2], [X.vectors[0]] * 2, atol=0.03)


def test_a_file_that_cannot_be_read_is_listed_and_keeps_its_row(folder, tmp_path, monkeypatch):
    large = saved(np.zeros((200, 200), np.uint8))
    bad = {"0/cut.png": saved(PIXELS[0])[:60], "0/text.jpg": b"no", "1/large.png": large}
    write(shutil.copytree(folder, tmp_path / "all"), bad)
    monkeypatch.setattr(pictures, "MOST_PIXELS", 10_000)
    found = lowdim.explore(tmp_path / "all")
    assert found.rows.index[found.rows["cluster"].isna()].tolist() == list(bad)
    (note,) = (note for note in found.notes if note.startswith("unreadable"))
    assert "no image: 0/cut.png, 0/text.jpg; over 10,000 pixels: 1/large.png" in note
    assert np.abs(thumbnail_of(found.page(), 149) - PIXELS[KINDS == 2][-1]).mean() < 12
    with pytest.raises(ValueError, match="None of the images can be read"):
        lowdim.explore(write(tmp_path / "bad", bad))


def test_paths_that_were_written_on_windows_are_found(tmp_path):
    write(tmp_path, dict(zip(NAMES[:30], map(saved, PIXELS), strict=False)))
    paths = pd.Series(NAMES[:30], name="file")
    paths.to_csv(tmp_path / "here.csv")
    paths.str.replace("/", "\\").to_csv(tmp_path / "there.csv")
    here, there = (lowdim.explore(tmp_path / n, images="file") for n in ("here.csv", "there.csv"))
    assert_array_equal(there.vectors, here.vectors)


def test_paths_and_bytes_in_any_table_give_the_same_vectors(found, folder, tmp_path):
    names = found.rows.index.tolist()
    whole, labels = [str(folder / name) for name in names], found.rows["label"].tolist()
    cells = [{"bytes": Path(path).read_bytes(), "path": path} for path in whole]
    cells[3]["bytes"] = None
    parquet.write_table(pa.table({"image": cells, "kind": labels}), tmp_path / "a.parquet")
    parquet.write_table(pa.table({"b": [Path(p).read_bytes() for p in whole]}), tmp_path / "b.pq")
    pd.DataFrame({"file": names}).to_csv(listing := folder / "list.csv", index=False)
    for data, keywords in [
        (tmp_path / "a.parquet", {"label": "kind"}),
        (tmp_path / "a.parquet", {"images": "image"}),
        (tmp_path / "b.pq", {"images": "b"}),
        (pd.read_parquet(tmp_path / "a.parquet"), {"images": "image"}),
        (listing, {"images": "file"}),
        (pd.DataFrame({"file": whole, "size": 1.5}), {"images": "file", "id": "file"}),
        (list(map(Path, whole)), {}),
        (whole, {"label": labels}),
        ([Image.open(io.BytesIO(Path(path).read_bytes())) for path in whole], {}),
    ]:
        other = lowdim.explore(data, **keywords)
        assert_array_equal(other.vectors, found.vectors)
        assert folder.parent.name not in all_text(other.page())
        assert_array_equal(other.transform(data)["cluster"], found.rows["cluster"])


def test_vectors_shape_the_map_and_images_beside_them_go_on_the_page(folder):
    X, paths = DIGITS.data[SOME], [folder / name for name in NAMES]
    found = lowdim.explore(X, images=[*paths[:-1], None])
    assert_array_equal(found.vectors, X)
    assert np.abs(thumbnail_of(found.page(), 7) - PIXELS[7]).mean() < 12
    assert thumbnail_of(found.update(X[:5] + 1).page(), 154).min() > 250


@pytest.mark.parametrize(
    ("data", "shape"),
    [
        (PIXELS, None),
        (PIXELS[:, None] / 255, None),
        (PIXELS.reshape(-1, 64), (8, 8)),
        (pd.DataFrame(PIXELS.reshape(-1, 64)).add_prefix("pixel"), "8x8"),
    ],
)
def test_rows_of_pixels_get_thumbnails_in_place_of_their_columns(data, shape):
    found = lowdim.explore(data, images=shape)
    page = found.update(data[:4]).page()
    assert found.vectors.shape == (150, 64) and page._columns == ["a small picture of each image"]
    assert np.abs(thumbnail_of(page, 153) - PIXELS[3]).mean() < 12
    with pytest.raises(ValueError, match="81 numbers a row, got 64"):
        lowdim.explore(PIXELS.reshape(-1, 64), images=(9, 9))


def test_thumbnails_shrink_to_keep_the_page_within_its_size(monkeypatch):
    found = lowdim.explore(np.random.default_rng(0).integers(256, size=(300, 32, 32, 3)))
    monkeypatch.setattr(document, "MOST_BYTES", most := len(found.page().html.encode()) - 150_000)
    page = found.page()
    assert len(page.html.encode()) <= most and data_of(page)["thumbnails"]["size"] == [16, 16]


def test_an_exploration_of_images_survives_a_file_a_subset_and_an_update(found, folder, tmp_path):
    found.save(tmp_path / "m.npz")
    for opened in (lowdim.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(found))):
        pd.testing.assert_frame_equal(opened.transform(folder), found.transform(folder))
        assert data_of(opened.page())["thumbnails"] == data_of(found.page())["thumbnails"]
    assert_array_equal(
        thumbnail_of(found.subset(range(60, 150)).page(), 0), thumbnail_of(found.page(), 60)
    )
    red = np.zeros((30, 20, 3), np.uint8) + np.uint8([200, 0, 0])
    page = found.update(write(tmp_path / "new", {"red.png": saved(red)})).page()
    assert_allclose(thumbnail_of(page, 150)[4, 4], [200, 0, 0], atol=25)
    places = found.pipeline.transform(pd.DataFrame({"path": [folder / NAMES[0]]}))
    assert_allclose(places, found.rows[["component1", "component2"]][:1])


def test_a_function_encodes_each_picture_once_and_kept_vectors_none_again(folder, tmp_path):
    seen = []

    def encode(some):
        seen.extend(picture.mode for picture in some)
        return [np.asarray(picture)[..., 0].ravel() for picture in some]

    paths = [folder / name for name in NAMES + NAMES[:5]]
    found = lowdim.explore(paths, encoder=encode, vectors=tmp_path / "v.npz")
    assert seen == ["RGB"] * 150
    for kept in (tmp_path / "v.npz", found.vectors):
        assert lowdim.explore(paths, encoder=encode, vectors=kept).rows.equals(found.rows)
    assert len(seen) == 150
    found.save(tmp_path / "m.npz")
    with pytest.raises(ValueError, match="fitted with a function"):
        lowdim.load(tmp_path / "m.npz").transform(paths)
    assert len(lowdim.load(tmp_path / "m.npz", encoder=encode).transform(paths)) == 155


def crops():
    photos = load_sample_images().images
    return [saved(photo[150:350, 20 * at + 150 :][:, :200]) for photo in photos for at in range(4)]


def test_without_the_extra_photographs_are_compared_by_pixels_and_that_is_said(monkeypatch):
    monkeypatch.setattr(images, "find_spec", lambda name: None)
    assert any("their pixels; lowdim's extra [images]" in n for n in lowdim.explore(crops()).notes)
    with pytest.raises(ImportError, match=r"\[images\]"):
        lowdim.explore(crops(), encoder="facebook/dinov2-small")


@pytest.mark.slow
@pytest.mark.usefixtures("image_network")
def test_the_network_is_the_default_for_photographs(tmp_path):
    found = lowdim.explore(crops())
    assert "images: encoded on this machine by facebook/dinov2-small" in found.notes
    alike = found.vectors @ found.vectors.T
    assert min(alike[:4, :4].min(), alike[4:, 4:].min()) > alike[:4, 4:].max() + 0.1
    found.save(tmp_path / "m.npz")
    new = lowdim.load(tmp_path / "m.npz").transform(crops()[5:6])
    assert new["component1"][0] == pytest.approx(found.rows["component1"][5])
