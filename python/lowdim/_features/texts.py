"""From texts to vectors, on this machine."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from copy import copy
from dataclasses import asdict
from pathlib import PureWindowsPath
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lowdim._features.encoder import Encoder
from lowdim._features.networks import OnnxNetwork
from lowdim._features.passages import stock_passages, without
from lowdim._features.sources import DEFAULT, FORMER_DEFAULT, Source, has_extra, open_network
from lowdim._frames.cells import as_array, is_missing
from lowdim._frames.rows import Checked, Data
from lowdim._groups.words import function_words, languages, plain, words_of
from lowdim._io.fields import Array, Field, Record, Value
from lowdim._io.model_file import Section
from lowdim._runtime.context import progress, thread_count
from lowdim._wording import counted, option

TF_IDF = "tf-idf"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
#: The default model would heap the texts that it cannot read. With more, TF-IDF does better.
MOST_UNREADABLE = 0.2
SAMPLED_TEXTS = 1000
#: The words of format 3.
_FORMER_WORD = re.compile(r"\b[^\W\d_][\w'\u2019]*\w\b")


class TextEncoder(ClassNamePrefixFeaturesOutMixin, Encoder):
    """Turn texts into vectors, to be compared by the cosine. No text leaves this machine.

    HTML, web addresses and mail addresses are dropped first, and so is a long passage that many of
    the fitted texts share, such as a disclaimer. Equal texts are encoded once.

    Parameters
    ----------
    encoder : str, path-like, callable or object with ``encode``, default=None
        A sentence model's name on Hugging Face or its folder; "tf-idf", by which texts are alike
        if they share rare words; or whatever turns a list of texts into vectors. None is the
        English model all-MiniLM-L6-v2, or TF-IDF if that cannot read the texts or lowdim's extra
        ``text`` is missing. A model file holds neither a folder's path nor a function, so give
        those again with ``set_params``.
    prompt : str, default=""
        Put before each text for a model that needs it, as E5 needs "query: ".
    n_jobs : int or None, default=None
        Threads for a network in ONNX format. The vectors do not depend on them.
    verbose : bool or "auto", default="auto"
        Whether to show progress. "auto" does in a terminal or notebook, after two seconds.

    Attributes
    ----------
    network_ : dict or None
        The sentence model's ``name``, ``revision``, ``file`` and ``checksum``. `transform` refuses
        a network that differs.
    words_, weights_ : ndarray of shape (n_words,) or None
        Those of TF-IDF.
    passages_ : ndarray of shape (n_passages,)
        The shared passages that are dropped.
    notes_ : list of str
        What the fit chose and noticed, such as how many texts were too long to be read whole.

    Examples
    --------
    >>> import lowdim
    >>> encoder = lowdim.TextEncoder("tf-idf").fit(["<p>My card is lost</p>", "A new card"])
    >>> encoder.get_feature_names_out().tolist()
    ['card', 'lost', 'new']
    >>> encoder.transform(["Where is my card?"]).toarray().tolist()
    [[1.0, 0.0, 0.0]]
    """

    _fields: ClassVar[Mapping[str, Field]] = {
        "network_": Record(optional=True),
        "words_": Array("object", ("words",), optional=True),
        "weights_": Array("float64", ("words",), optional=True),
        "passages_": Array("object", ("passages",)),
        "_n_features_out": Value(int),
        # Whether it was fitted by the release of format 3, and so reads texts as that did.
        "_is_former": Value(bool),
    }

    _PLAIN, _NETWORK = (TF_IDF, "TF-IDF"), "sentence model"
    words_: Any
    weights_: Any

    def __init__(
        self,
        encoder: Any = None,
        *,
        prompt: str = "",
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.encoder = encoder
        self.prompt = prompt
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: None = None) -> Self:
        """Choose the encoding, and learn the shared passages and the weights of words.

        Parameters
        ----------
        X : list, Series or one column of shape (n_rows,)
            A missing text counts as an empty one.
        y : ignored

        Returns
        -------
        self
        """
        self._fit(X, slice(1))
        return self

    def fit_transform(self, X: Data, y: None = None) -> Checked:
        """As `fit`, and then `transform`."""
        return self._fit(X, slice(None))

    def transform(self, X: Data) -> Checked:
        """Encode texts. A text's vector does not depend on the others.

        Parameters
        ----------
        X : list, Series or one column of shape (n_rows,)

        Returns
        -------
        ndarray of shape (n_rows, n_features_out)
            Of length 1, unless a function made them. TF-IDF gives a sparse matrix.
        """
        check_is_fitted(self)
        vectors = self._encoded(self._cleaned(_texts(X)))
        if vectors.shape[1] != self._n_features_out:
            raise ValueError(
                f"{option('encoder')} gives vectors of {vectors.shape[1]} numbers, but those of "
                f"the fit had {self._n_features_out}; pass the same one."
            )
        return vectors

    def get_feature_names_out(self, input_features: Data = None) -> NDArray[Any]:
        """The words of TF-IDF, or else ``textencoder0``, ``textencoder1`` and so on."""
        check_is_fitted(self)
        return super().get_feature_names_out() if self.words_ is None else self.words_.copy()

    def _is_plain(self) -> bool:
        return self.words_ is not None

    def _fit_encoded(self, X: Data, width: int) -> Self:
        """For texts whose vectors are at hand, so that nothing is encoded."""
        fitted = type(self)(**self.get_params(deep=False))
        fitted._learn(_texts(X))
        self.__dict__.update(vars(fitted), _n_features_out=width)
        return self

    def _with_words_of(self, X: Data, n_fitted: int) -> Self:
        """For TF-IDF, a copy with further columns for the words that only these texts have."""
        if self.words_ is None:
            return self
        texts, wider = self._cleaned(_texts(X)), copy(self)
        counts = self._count_words(texts, {*self.words_})
        wider.words_ = np.r_[self.words_, np.array(list(counts), object)]
        wider.weights_ = np.r_[self.weights_, _rarities(counts, n_fitted + len(texts))]
        wider._n_features_out = len(wider.words_)
        return wider

    def _fit(self, X: Data, rows: slice) -> Checked:
        """The vectors of the `rows`. After an error, the encoder is as it was."""
        fitted = type(self)(**self.get_params(deep=False))
        vectors = fitted._encoded(fitted._learn(_texts(X))[rows])
        self.__dict__.update(vars(fitted), _n_features_out=vectors.shape[1])
        return vectors

    def _learn(self, texts: list[str]) -> list[str]:
        """The texts as they are to be encoded."""
        given, texts = self._place(), [plain(text) or text for text in texts]
        self._check_encoder()
        self.passages_ = np.array(stock_passages(list(dict.fromkeys(texts))), object)
        self.n_features_in_, self._is_former, self._handle = 1, False, None
        self.network_ = self.words_ = self.weights_ = None
        texts, notes, why = [without(self.passages_, text) for text in texts], list[str](), ""
        if self.encoder is None and not has_extra():
            why = "; lowdim's extra [text] brings a sentence model, which knows meanings"
        elif given != TF_IDF and (given or self.encoder is None):
            network, source = open_network(given)
            share, notes = _limits(network, source, texts)
            if self.encoder is None and share > MOST_UNREADABLE:
                why = f"; the default model cannot read {share:.0%} of them. {_other_model()}"
            else:
                self.network_, self._handle = asdict(source), (given, network)
        if why or given == TF_IDF:
            self._learn_words(texts)
            notes = [f"encoded by TF-IDF, so texts are alike if they share rare words{why}"]
        else:
            notes.insert(
                0, f"encoded {'on this machine ' * bool(self.network_)}by {self._describe()}"
            )
        self.notes_ = notes + [
            f"a passage that many share is left out: {passage[:40]!r}..."
            for passage in self.passages_
        ]
        return texts

    def _learn_words(self, texts: list[str]) -> None:
        if not (counts := self._count_words(texts, set())):
            raise ValueError("The texts hold no word but function words and numbers.")
        self.words_, self.weights_ = np.array(list(counts), object), _rarities(counts, len(texts))

    def _count_words(self, texts: list[str], known: Set[str]) -> dict[str, int]:
        """How many texts have each word that is not `known`, in alphabetical order."""
        counts = Counter(word for text in texts for word in {*self._split(text)})
        return {
            word: counts[word] for word in sorted(counts.keys() - known - function_words(texts))
        }

    def _split(self, text: str) -> list[str]:
        return _FORMER_WORD.findall(text.lower()) if self._is_former else words_of(text)

    def _cleaned(self, texts: list[str]) -> list[str]:
        return texts if self._is_former else [without(self.passages_, plain(t) or t) for t in texts]

    def _encoded(self, texts: list[str]) -> Checked:
        # A network is quicker on texts of one length after another.
        ordered = sorted(texts, key=len) if self.network_ else texts
        position = {text: at for at, text in enumerate(dict.fromkeys(ordered))}
        places = [position[text] for text in texts]
        if self.words_ is not None:
            return self._word_weights(list(position))[places]
        distinct = [self.prompt + text for text in position]
        return (self._by_network if self.network_ else self._by_function)(distinct)[places]

    def _word_weights(self, texts: list[str]) -> Checked:
        if self.encoder not in (None, TF_IDF):
            raise ValueError(f"The model was fitted with TF-IDF; leave out {option('encoder')}.")
        reader = CountVectorizer(analyzer=self._split, vocabulary=self.words_, dtype=np.float32)
        rows = reader.transform(texts)
        rows.data = (1 + np.log(rows.data)) * self.weights_[rows.indices].astype(np.float32)
        return normalize(rows)

    def _by_network(self, texts: list[str]) -> NDArray[np.float32]:
        given = self._place()
        if given == TF_IDF or (given is None and self.encoder is not None):
            raise ValueError(
                f"The model was fitted with {self._describe()}; {option('encoder')} can only say "
                "where that is."
            )
        if self._handle is None or self._handle[0] != given:
            self._handle = given, open_network(given, Source(**self.network_), self._is_former)[0]
        blocks, done = [], 0
        with progress(self.verbose) as show:
            for block in self._handle[1].encode(texts, thread_count(self.n_jobs)):
                blocks.append(block)
                if show:
                    show("encoding", done := done + len(block), len(texts))
        return np.asarray(normalize(np.vstack(blocks), copy=False), np.float32)

    def _by_function(self, texts: list[str]) -> Checked:
        if self._place() or self.encoder is None:
            raise ValueError(
                "The model was fitted with a function, which a file does not hold; in Python, "
                "pass it again as `encoder`."
            )
        found = self._function()(texts)
        found = found.cpu() if hasattr(found, "cpu") else found
        vectors = (sparse.csr_array if sparse.issparse(found) else np.asarray)(
            found, dtype=np.float32
        )
        if vectors.ndim != 2 or vectors.shape[0] != len(texts):
            raise ValueError(
                f"{option('encoder')} must give a vector for each of {counted(len(texts), 'text')}"
                f", got shape {vectors.shape}."
            )
        if not np.isfinite(vectors.data if sparse.issparse(vectors) else vectors).all():
            raise ValueError(f"{option('encoder')} gave NaN or infinity.")
        return vectors

    @classmethod
    def _from_section(cls, section: Section) -> Self:
        given = {"encoder" if n == "model" else n: v for n, v in section["parameters"].items()}
        return super()._from_section(section | {"parameters": given})

    def _upgrade_fitted(self, fitted: dict[str, Any], version: int) -> None:
        self.encoder = given = self.__dict__.pop("model", self.encoder)
        fitted |= {"passages_": np.empty(0, object), "_is_former": True, "network_": None}
        if "words_" in fitted:
            fitted["_n_features_out"] = len(fitted["words_"])
        else:
            source = Source(
                None if PureWindowsPath(given).anchor else given, file="onnx/model.onnx"
            )
            source = FORMER_DEFAULT if given == DEFAULT.name else source
            fitted |= {"network_": asdict(source), "words_": None, "weights_": None}

    def _check_fields(self) -> None:
        super()._check_fields()
        if (self.words_ is None) != (self.weights_ is None):
            raise ValueError("words_ and weights_ are not both there.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


#: The names under which format 3 holds it.
SentenceVectors = WordWeights = TextEncoder


def _texts(X: Data) -> list[str]:
    if isinstance(X, str):
        raise ValueError("X must be a list of texts, and not one text.")
    if hasattr(X, "columns") or (isinstance(X, np.ndarray) and X.ndim == 2):
        if (X := np.asarray(X, object)).shape[1] != 1:
            raise ValueError(f"X must be one column of texts, got {X.shape[1]} columns.")
        X = X[:, 0]
    cells = as_array(X if hasattr(X, "__len__") else list(X)).tolist()
    texts = ["" if is_missing(cell) else cell for cell in cells]
    if odd := [at for at, text in enumerate(texts) if not isinstance(text, str)]:
        raise ValueError(f"X must hold texts, but row {odd[0]} is {texts[odd[0]]!r:.40}.")
    if not texts:
        raise ValueError("X holds no text.")
    # Half an emoji, as at the end of a cut post, is no character to a tokenizer.
    return [text if text.isascii() else text.encode(errors="ignore").decode() for text in texts]


def _rarities(counts: dict[str, int], n_texts: int) -> NDArray[np.float64]:
    return 1 + np.log((1 + n_texts) / (1 + np.array(list(counts.values()), float)))


def _limits(network: Any, source: Source, texts: Sequence[str]) -> tuple[float, list[str]]:
    """The share of the texts that the network cannot read, and notes on all that it misses."""
    most, notes, share = network.most_tokens, [], 0.0
    if n_cut := sum(2 * len(text) > most and len(network.tokens(text)) > most for text in texts):
        notes.append(f"{counted(n_cut, 'text')} of {len(texts):,} cut after {most} tokens")
    if source.name == DEFAULT.name and isinstance(network, OnnxNetwork):
        some = texts[:: 1 + len(texts) // SAMPLED_TEXTS]
        share = 1 - float(np.mean([network.can_read(text) for text in some]))
        spoken = languages(some)
        if (foreign := max(share, spoken.total() - spoken["english"])) >= 0.05:
            notes.append(
                f"about {foreign:.0%} of the texts are not English, the only language that this "
                f"model knows. {_other_model()}"
            )
    return share, notes


def _other_model() -> str:
    return f"One for many languages is {option('encoder', MULTILINGUAL)}"
