"""Opening a saved model."""

from typing import Any

from sklearn.pipeline import Pipeline

from lowdim._estimators.base import Estimator
from lowdim._estimators.columns import Columns
from lowdim._io.model_file import FilePath, reading_sections


def load(path: FilePath) -> Any:
    """Open a model written by an estimator's ``save`` or by ``lowdim embed --save-model``.

    Nothing in the file is executed, and its arrays are checked before the core reads them.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    estimator or Pipeline
        The fitted estimator. From the command line, a Pipeline of two steps: the first chooses,
        fills and scales columns as the command did, and the last is the estimator.

    Raises
    ------
    ValueError
        If the file is truncated, inconsistent, or in the format of a later release.
    """
    with reading_sections(path) as sections:
        section = sections["model"]
        model = _estimator_class(section["class"])._from_section(section)
        if "columns" not in sections:
            return model
        columns = Columns._from_section(sections["columns"])
        if len(columns.get_feature_names_out()) != model.n_features_in_:
            raise ValueError("its columns are not as many as its estimator's.")
        return Pipeline([("columns", columns), ("model", model)])


def _estimator_class(name: str) -> type[Estimator]:
    classes = Estimator.__subclasses__()
    for candidate in classes:
        if candidate.__name__ == name and candidate._is_public():
            return candidate
        classes.extend(candidate.__subclasses__())
    raise ValueError(f"this release has no estimator named {name!r}.")
