"""The interface that steps use for heavy work, and its in-place implementation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

Arrays = dict[str, "NDArray[Any]"]


def find_function(name: str) -> Callable[..., Arrays]:
    """The function that `package.module:function` names. Only those of `models` are jobs."""
    module, _, attribute = name.partition(":")
    if module.startswith("models.") and not attribute.startswith("_"):
        function = getattr(import_module(module), attribute, None)
        if getattr(function, "__module__", "").startswith("models."):
            return function  # type: ignore[return-value]
    raise ValueError(f"{name!r} is not a function of the models package.")


class Pool:
    """Runs `function(arrays, **options) -> arrays` in this process.

    Subclasses run it elsewhere, so arrays hold no Python objects and options are JSON values.
    """

    def __init__(self, why_in_place: str = "") -> None:
        self.why_in_place = why_in_place

    def workers(self) -> int:
        """Workers online now; with none, work runs in place."""
        return 0

    def run(self, function: str, arrays: Arrays, **options: Any) -> Arrays:
        """The result of one job."""
        (result,) = self.map(function, [arrays], options)
        return result

    def map(
        self,
        function: str,
        inputs: Iterable[Arrays],
        options: Mapping[str, Any],
        folders: Mapping[str, Path] | None = None,
    ) -> Iterator[Arrays]:
        """One result for each input, as they finish. Inputs are drawn only when needed.

        Each of `folders` reaches the function as a keyword that holds a local path.
        """
        for arrays in inputs:
            yield find_function(function)(arrays, **options, **(folders or {}))
