"""Saving and opening a model: alone, behind the encoder of its table, or as an exploration."""

from dataclasses import replace
from typing import Any

from lowdim._explore.exploration import Exploration
from lowdim._explore.pipeline import from_sections, give_encoder, sections_of
from lowdim._io.model_file import FilePath, reading_sections, write_sections
from lowdim._runtime.extras import needing


def save(model: Any, path: FilePath) -> None:
    """Write a fitted estimator, a Pipeline of one of lowdim's encoders and one, or an exploration.

    Parameters
    ----------
    model : estimator, Pipeline or Exploration
    path : str or path-like
        Used as given: no suffix is added.
    """
    if isinstance(model, Exploration):
        model.save(path)
    else:
        write_sections(path, sections_of(model))


def load(path: FilePath, *, encoder: Any = None) -> Any:
    """Open a model file, from ``save`` or from the command.

    Nothing in the file is executed, and its arrays are checked before the core reads them.

    Parameters
    ----------
    path : str or path-like
    encoder : path-like, callable or object with ``encode``, optional
        For a model of texts that were encoded by a folder or a function, which no file holds.

    Returns
    -------
    estimator, Pipeline or Exploration
        What was saved. From a pipeline, or from the commands ``embed`` and ``cluster``, a Pipeline:
        its first step chooses, fills and scales columns, and the last is the estimator. It also has
        ``save``, and the estimator's ``novelty``.

    Raises
    ------
    ValueError
        If the file is truncated, inconsistent, or in the format of a later release.
    """
    with reading_sections(path) as sections:
        if "findings" in sections:
            with needing("explore"):
                from lowdim._explore.stored import to_findings

            found = to_findings(sections)
        model = found.pipeline if "findings" in sections else from_sections(sections)
    give_encoder(model, encoder)
    if "findings" not in sections:
        return model
    # A network is known by its checksum, and a function only by what it gives.
    is_function = encoder is not None and found.features.network_ is None
    return Exploration(replace(found, is_unchecked=found.is_unchecked or is_function))
