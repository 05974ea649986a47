"""What the encoders of texts and of images share: a network, a built-in way, or a function."""

import os
from dataclasses import fields
from typing import Any, ClassVar

from sklearn.base import TransformerMixin

from lowdim._features.sources import Source
from lowdim._io.model_file import Section
from lowdim._io.stored import Stored
from lowdim._wording import option


class Encoder(TransformerMixin, Stored):
    #: The value of `encoder` for the way that needs no network, and what messages call that way.
    _PLAIN: ClassVar[tuple[str, str]]
    #: What they call a network.
    _NETWORK: ClassVar[str]
    encoder: Any
    #: The fields of a `Source`, if a network encodes.
    network_: Any

    def _is_plain(self) -> bool:
        raise NotImplementedError

    def _place(self) -> str | None:
        """The name or folder, if `encoder` is one."""
        return str(self.encoder) if isinstance(self.encoder, str | os.PathLike) else None

    def _function(self) -> Any:
        return getattr(self.encoder, "encode", self.encoder)

    def _check_encoder(self) -> None:
        if not (self._place() or self.encoder is None or callable(self._function())):
            raise ValueError(
                f'{option("encoder")} must be a name, a folder, "{self._PLAIN[0]}", a function or '
                f"an object with encode, got {self.encoder!r}."
            )

    def _describe(self) -> str:
        """What encodes, without any path."""
        if self.network_ is not None:
            return str(self.network_["name"] or f"the {self._NETWORK} in the given folder")
        own = getattr(self.encoder, "__qualname__", type(self.encoder).__qualname__)
        return self._PLAIN[1] if self._is_plain() else f"the caller's {own}"

    def _identity(self) -> str:
        """The same for encoders that give the same vectors."""
        return f"{self._describe()} {(self.network_ or {}).get('checksum') or ''}".strip()

    def _to_section(self) -> Section:
        section = super()._to_section()
        section["parameters"]["encoder"] = self.encoder if self._place() == self._PLAIN[0] else None
        return section

    def _check_fields(self) -> None:
        if self.network_ is not None and self.network_.keys() != {f.name for f in fields(Source)}:
            raise ValueError(f"network_ does not describe a {self._NETWORK}.")
