from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._options import StrPath

_Matrix: TypeAlias = NDArray[np.float64]
_Frames: TypeAlias = NDArray[np.uint8]
# With the layout and the extraction, as JSON.
_Features: TypeAlias = tuple[_Matrix, str | None, str | None]
_Labels: TypeAlias = tuple[NDArray[np.uintp], _Matrix]
_Options: TypeAlias = dict[str, Any]
# With the labels, the subjects and the clips' ids.
_Set: TypeAlias = tuple[_Features, list[str] | None, list[str] | None, list[str] | None]

VERSION: str

@final
class Runner:
    def __new__(
        cls, threads: int | None, changes: dict[str, float], note: Callable[[str], None]
    ) -> Runner: ...

@final
class Model:
    def width(self) -> int: ...
    def predict(self, features: _Features, runner: Runner) -> _Labels: ...
    def to_bytes(self, runner: Runner) -> bytes: ...
    def save(self, path: StrPath, names: list[str], runner: Runner) -> None: ...

@final
class Recipe:
    def __new__(
        cls,
        method: str,
        parameters: list[tuple[str, str]],
        normalize: str | None,
        select: str,
        layout: str | None,
    ) -> Recipe: ...
    def uses_target(self) -> bool: ...
    def fit(
        self, domains: list[_Features], labels: NDArray[np.uintp], held_out: bool, runner: Runner
    ) -> tuple[Model, _Labels, str, list[tuple[str, _Matrix]]]: ...

@final
class Clips:
    def __new__(cls, path: StrPath, options: _Options, runner: Runner) -> Clips: ...
    def __iter__(self) -> Iterator[tuple[_Frames, int | None, str, str | None, str | None]]: ...

def benchmark(
    databases: list[Any], plan: Mapping[str, Any], options: _Options, runner: Runner
) -> tuple[str, str, str]: ...
def check_finite(features: _Matrix) -> None: ...
def command(arguments: list[str]) -> int: ...
def describe(
    clips: list[tuple[_Frames, int | None]], options: _Options, runner: Runner
) -> _Features: ...
def extract(path: StrPath, out: StrPath | None, options: _Options, runner: Runner) -> _Set: ...
def load(
    inputs: Sequence[tuple[StrPath, list[str], StrPath | None]], options: _Options, runner: Runner
) -> list[_Set]: ...
def methods() -> str: ...
def model_from_bytes(bytes: bytes) -> Model: ...
def read_model(path: StrPath, runner: Runner) -> tuple[Model, str]: ...
def tim(frames: _Frames, length: int, runner: Runner) -> _Frames: ...
