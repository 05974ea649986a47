"""Texts in any script, with any markup, become vectors by a network that a model remembers."""

import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

import lowdim
from lowdim import TextEncoder
from lowdim._features.sources import DEFAULT, has_extra
from lowdim._groups.words import plain, words_of

needs_text = pytest.mark.skipif(not has_extra(), reason="needs the extra [text]")
TEXTS = ["red apple", "green apple pie", "blue sky", "red apple", "sky pie green blue red"]
VOCABULARY = ["[UNK]", "[CLS]", "[SEP]", "red", "green", "blue", "apple", "pie", "sky"]
TABLE = np.random.default_rng(0).normal(size=(len(VOCABULARY), 4)).astype(np.float32)


def write_network(folder, table=TABLE, **settings):
    """A sentence model that gives each token its row of `table`."""
    onnx = pytest.importorskip("onnx")
    make = onnx.helper
    graph = make.make_graph(
        [make.make_node("Gather", ["table", "input_ids"], ["states"])],
        "lookup",
        [make.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, ["n", "length"])],
        [make.make_tensor_value_info("states", onnx.TensorProto.FLOAT, ["n", "length", 4])],
        [onnx.numpy_helper.from_array(table, "table")],
    )
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    network = make.make_model(graph, opset_imports=[make.make_opsetid("", 17)], ir_version=8)
    onnx.save(network, folder / "model.onnx")
    words = {"vocab": {word: at for at, word in enumerate(VOCABULARY)}, "unk_token": "[UNK]"}
    settings["tokenizer"] = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordPiece", "continuing_subword_prefix": "##"}
        | {"max_input_chars_per_word": 100, **words},
    }
    for name, content in settings.items():
        file = "1_Pooling/config" if name == "pooling" else name
        (folder / f"{file}.json").write_text(json.dumps(content))
    return folder


def mean_of(*words):
    mean = TABLE[[1, *map(VOCABULARY.index, words), 2]].mean(axis=0)
    return mean / np.linalg.norm(mean)


def saved_and_opened(encoder):
    return TextEncoder._from_section(encoder._to_section() | {"format_version": 4})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("नई किताब, पानी", ["नई", "किताब", "पानी"]),
        ("Re\u0301sume\u0301 isn\u2019t 2nd x mp3", ["résumé", "isn't", "mp3"]),
        ("新手机iPhone", ["iphone", "新手", "手机"]),
        (
            "<td align=left>Fish</td><td>&amp;&nbsp;chips</td><style>p {top: 0}</style>",
            ["fish", "chips"],
        ),
        ("see https://a.example/x?y=1 or write to jo@mail.example", ["see", "or", "write", "to"]),
        ("Sort a List<String> in a <div>", ["sort", "list", "string", "in", "div"]),
    ],
)
def test_words(text, words):
    assert words_of(plain(text)) == words


def test_tf_idf_is_scikit_learns_and_takes_any_column():
    expected = TfidfVectorizer(sublinear_tf=True).fit_transform(TEXTS).toarray()
    frame = pd.DataFrame({"post": TEXTS})
    for X in (TEXTS, frame, frame["post"], np.array(TEXTS), iter(TEXTS)):
        assert_allclose(TextEncoder("tf-idf").fit_transform(X).toarray(), expected, atol=1e-6)
    steps = make_pipeline(make_column_transformer((TextEncoder("tf-idf"), "post")), lowdim.PCoA())
    assert clone(steps).fit_transform(frame).shape == (5, 2)
    assert TextEncoder("tf-idf").fit_transform([None, "red sky"])[[0]].nnz == 0


def test_a_function_gets_each_text_once_and_is_not_saved():
    seen = []

    def lengths(texts):
        seen.extend(texts)
        return [[len(text), 1] for text in texts]

    encoder = TextEncoder(lengths)
    assert encoder.fit_transform(TEXTS)[:, 0].tolist() == list(map(len, TEXTS))
    assert seen == list(dict.fromkeys(TEXTS))
    with pytest.raises(ValueError, match="pass it again"):
        (opened := saved_and_opened(encoder)).transform(["a"])
    assert opened.set_params(encoder=lengths).transform(["abc"]).tolist() == [[3, 1]]
    with pytest.raises(ValueError, match="vectors of 1 numbers"):
        opened.set_params(encoder=lambda texts: [[1]]).transform(["a"])


@pytest.mark.parametrize(
    ("encoder", "X", "message"),
    [
        ("tf-idf", "one text", "list of texts"),
        ("tf-idf", ["a cat", 3], "row 1 is 3"),
        ("tf-idf", [], "no text"),
        ("tf-idf", ["it is", "12"], "no word"),
        (3, TEXTS, "must be a name"),
        (lambda texts: [[1.0]], TEXTS, "for each of 4 texts"),
    ],
)
def test_bad_input_is_named(encoder, X, message):
    with pytest.raises(ValueError, match=message):
        TextEncoder(encoder).fit_transform(X)


def test_a_shared_disclaimer_is_left_out_of_old_and_new_texts():
    notice = "This mail is private, and meant only for the person that it was sent to. " * 4
    bodies = [
        f"The {thing} broke on day {at} of the trip."
        for at in range(9)
        for thing in ("van", "tent")
    ]
    seen = []
    encoder = TextEncoder(lambda texts: seen.extend(texts) or np.ones((len(texts), 1)))
    encoder.fit_transform([notice + body for body in bodies])
    encoder.transform([notice + "The stove leaks.", notice])
    assert seen == [*bodies, "The stove leaks.", notice] and "left out" in encoder.notes_[1]


@needs_text
def test_an_onnx_folder_is_read_as_its_settings_say(tmp_path):
    encoder = TextEncoder(write_network(tmp_path / "a"))
    assert_allclose(encoder.fit_transform(TEXTS)[1], mean_of("green", "apple", "pie"), atol=1e-6)
    for pooling in ({"pooling_mode": "cls"}, {"pooling_mode_cls_token": True}):
        found = TextEncoder(write_network(tmp_path / "b", pooling=pooling)).fit_transform(TEXTS)
        assert_allclose(found[0], TABLE[1] / np.linalg.norm(TABLE[1]), atol=1e-6)
    prompts = {"prompts": {"query": "sky "}, "default_prompt_name": "query"}
    short = {"config_sentence_transformers": prompts, "sentence_bert_config": {"max_seq_length": 6}}
    encoder = TextEncoder(write_network(tmp_path / "c", **short))
    assert_allclose(
        encoder.fit_transform(TEXTS)[4], mean_of("sky", "sky", "pie", "green"), atol=1e-6
    )
    assert encoder.notes_[1] == "1 text of 5 cut after 6 tokens"


@needs_text
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"pooling": {"pooling_mode": "max"}}, "max pooling"),
        ({"pooling": {"pooling_mode_lasttoken": True}}, "lasttoken pooling"),
        ({"modules": [{"type": "sentence_transformers.models.Dense"}]}, "a Dense layer"),
    ],
)
def test_an_onnx_folder_that_would_be_pooled_wrongly_is_refused(tmp_path, settings, cause):
    with pytest.raises(ValueError, match=cause):
        TextEncoder(write_network(tmp_path, **settings)).fit(TEXTS)


@needs_text
def test_a_model_holds_no_path_and_refuses_another_network(tmp_path):
    encoder = TextEncoder(write_network(tmp_path / "secret")).fit(TEXTS)
    assert "secret" not in repr([encoder._to_section(), encoder.notes_])
    assert_array_equal(
        pickle.loads(pickle.dumps(encoder)).transform(TEXTS), encoder.transform(TEXTS)
    )
    with pytest.raises(ValueError, match="name that folder"):
        (opened := saved_and_opened(encoder)).transform(TEXTS)
    moved = shutil.move(tmp_path / "secret", tmp_path / "moved")
    assert_allclose(
        opened.set_params(encoder=moved).transform(["sky"])[0], mean_of("sky"), atol=1e-6
    )
    with pytest.raises(ValueError, match="differs from the one that the model was fitted with"):
        opened.set_params(encoder=write_network(tmp_path / "other", -TABLE)).transform(TEXTS)


@pytest.mark.usefixtures("sentence_model")
@pytest.mark.slow
def test_the_default_network_is_pinned_and_a_vector_depends_on_its_text_alone():
    encoder = TextEncoder(n_jobs=2)
    together = encoder.fit_transform([*TEXTS, "<p>blue sky</p>", "word " * 999])
    assert (
        encoder.network_["checksum"] == DEFAULT.checksum and "1 text of 7 cut" in encoder.notes_[1]
    )
    assert_array_equal(TextEncoder(n_jobs=1).fit_transform(["blue sky"])[[0, 0]], together[[2, 5]])
    assert together[0] @ together[1] > together[0] @ together[2]


@pytest.mark.usefixtures("sentence_model")
@pytest.mark.slow
@pytest.mark.parametrize(
    "text", ["กระเป๋าใบนี้สวยมาก", "酒店的房间很干净", "Поезд опять опоздал", "पानी नहीं आया"]
)
def test_texts_that_the_default_network_cannot_read_get_tf_idf(text):
    encoder = TextEncoder().fit([text, "The train was late again"])
    assert encoder.network_ is None and "cannot read 50%" in encoder.notes_[0]


def test_further_words_leave_the_fitted_ones_in_place():
    encoder = TextEncoder("tf-idf").fit(TEXTS)
    wider = encoder._with_words_of(["the red zebra"], len(TEXTS))
    assert wider.words_.tolist() == [*encoder.words_, "zebra"]
    assert_array_equal(wider.transform(TEXTS).toarray()[:, :-1], encoder.transform(TEXTS).toarray())
