"""What the models that run on this machine have in common."""

from collections.abc import Callable
from typing import Generic, TypeVar

from forjinn_spec.model import NoVerdict

Model = TypeVar("Model")


class LazyModel(Generic[Model]):
    """A model that is loaded at its first use. A failure is remembered, so that a download is tried only once."""

    def __init__(self, load: Callable[[], Model]) -> None:
        self._load = load
        self._model: Model | None = None
        self._failure: NoVerdict | None = None

    def get(self) -> Model:
        if self._failure is not None:
            raise NoVerdict(self._failure.message, self._failure.remedy)
        if self._model is None:
            try:
                self._model = self._load()
            except NoVerdict as error:
                self._failure = error
                raise
        return self._model


def valid_unicode(text: str) -> str:
    """The text with "?" for each lone surrogate, which tokenizers refuse."""
    return text.encode("utf-8", "replace").decode()
