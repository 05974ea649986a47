"""An object whose fitted attributes pickles and model files keep, and check when they are read."""

import inspect
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator

from lowdim._io.fields import Field
from lowdim._io.mapped import MappedFile
from lowdim._io.model_file import Section
from lowdim._io.state import FORMAT_VERSION, check_version, checked_state, fitted_state


class Stored(BaseEstimator):
    """The fitted state is `_fields`, with ``n_features_in_`` and ``feature_names_in_``.

    `_handle` is the core's view of that state. It is never stored, and `_open` makes it again.
    """

    _fields: ClassVar[Mapping[str, Field]]
    _handle: Any
    #: The memory map that the state still reads, if there is one.
    _mapped: MappedFile | None = None

    def _require_unchanged(self) -> None:
        if self._mapped is not None:
            self._mapped.require_unchanged()

    def _open(self) -> Any:
        """The core's object for the fitted attributes, if there is one."""

    def _check_fields(self) -> None:
        """Raise ValueError if loaded attributes disagree in a way that `_fields` cannot state."""

    def _upgrade_fitted(self, fitted: dict[str, Any], version: int) -> None:
        """Change, in place, the fitted state of an older format `version` into today's.

        The parameters are already set, and the state is checked afterwards. An override calls
        ``super()`` first.
        """

    @classmethod
    def _stored_fields(cls) -> Mapping[str, Field]:
        return cls._fields

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        """Of every constructor in the class's ancestry, as a subclass may hide parameters."""
        return {
            name: parameter.default
            for ancestor in reversed(cls.__mro__)
            if ancestor.__module__.startswith("lowdim.")
            for name, parameter in inspect.signature(ancestor).parameters.items()
            if parameter.default is not parameter.empty
        }

    def _restore(self, fitted: dict[str, Any], version: int) -> None:
        if version < FORMAT_VERSION:
            self._upgrade_fitted(fitted, version)
        self.__dict__.update(checked_state(fitted, self._stored_fields()))
        self._check_fields()
        self._handle = self._open()

    @classmethod
    def _is_public(cls) -> bool:
        """Whether a model file may name this class."""
        return cls.__module__.startswith("lowdim.") and hasattr(cls, "_fields")

    def _to_section(self) -> Section:
        if not self._is_public():
            raise TypeError(
                f"A model file holds lowdim's own estimators, and not {type(self).__name__}; "
                "pickle it instead."
            )
        self._require_unchanged()
        fitted = fitted_state(self, self._stored_fields())
        return {
            "class": type(self).__name__,
            "parameters": self.get_params(deep=False),
            "output": getattr(self, "_sklearn_output_config", {}).get("transform"),
            # Checked now, so that a file that would not open is never written.
            "fitted": checked_state(fitted, self._stored_fields()),
        }

    @classmethod
    def _from_section(cls, section: Section) -> Self:
        parameters, version = dict(section["parameters"]), section["format_version"]
        model = cls(**parameters)
        if section["output"] is not None:
            model.set_output(transform=section["output"])
        model._restore(dict(section["fitted"]), version)
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return "_handle" in self.__dict__

    def __getstate__(self) -> dict[str, Any]:
        self._require_unchanged()
        fitted = fitted_state(self, self._stored_fields()) if self.__sklearn_is_fitted__() else {}
        left_out = {*fitted, "_handle", "_mapped", "_index"}
        others = {name: value for name, value in self.__dict__.items() if name not in left_out}
        return {"format_version": FORMAT_VERSION, "attributes": others, "fitted": fitted}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_version(version := state["format_version"])
        attributes = dict(state["attributes"])
        if version < FORMAT_VERSION:
            attributes = self._defaults() | attributes
        self.__dict__.update(attributes)
        if state["fitted"]:
            try:
                self._restore(dict(state["fitted"]), version)
            except ValueError as error:
                raise ValueError(f"The pickled {type(self).__name__} is damaged: {error}") from None
