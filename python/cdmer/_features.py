"""Feature matrices that remember what their columns mean."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

Matrix = NDArray[np.float64]


class Origin(NamedTuple):
    """The layout and the extraction, each as JSON."""

    layout: str | None = None
    extraction: str | None = None


class Features(np.ndarray[Any, np.dtype[np.float64]]):
    """A NumPy matrix, a clip a row, that carries its layout and extraction to the classifiers.

    Both survive choosing rows, stacking, copying and pickling. Arithmetic and choosing columns
    drop them, since the columns may then mean something else.
    """

    _origin = Origin()

    @property
    def layout(self) -> dict[str, Any] | None:
        """Which block of the face, plane and bin each column is."""
        return _parsed(self._origin.layout)

    @property
    def extraction(self) -> dict[str, Any] | None:
        """The settings that made the features, and the clips that were left out."""
        return _parsed(self._origin.extraction)

    def _passed_on(self, result: Any) -> Any:
        whole_rows = result.ndim == self.ndim == 2 and result.shape[1] == self.shape[1]
        return carrying(result, *self._origin) if whole_rows else result

    def __getitem__(self, key: Any) -> Any:
        result = np.asarray(self)[key]
        rows, *columns = key if isinstance(key, tuple) and key else (key,)
        only_rows = rows is not ... and all(
            index is ... or (isinstance(index, slice) and index == slice(None)) for index in columns
        )
        return self._passed_on(result) if only_rows else result

    def copy(self, order: Any = "C") -> Any:
        return self._passed_on(np.asarray(self).copy(order))

    def astype(self, *arguments: Any, **options: Any) -> Any:
        return self._passed_on(np.asarray(self).astype(*arguments, **options))

    def take(self, indices: Any, axis: Any = None, *rest: Any, **options: Any) -> Any:
        result = np.asarray(self).take(indices, axis, *rest, **options)
        return self._passed_on(result) if axis == 0 else result

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: Any, /) -> Any:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return carrying, (np.asarray(self), *self._origin)

    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False, /) -> Any:
        if array is self:
            return self
        return array[()] if array.ndim == 0 else np.asarray(array)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        result = super().__array_function__(function, types, arguments, options)
        if function in (np.concatenate, np.vstack) and arguments and result.ndim == 2:
            parts = list(arguments[0])
            if all(np.shape(part)[1:] == result.shape[1:] for part in parts):
                return carrying(result, *shared_origin(parts))
        if function is np.delete and arguments and arguments[0] is self:
            return self._passed_on(result)
        return result


def _leave_to_pickle(features: Features) -> NoReturn:
    raise NotImplementedError


# Dask would send a plain array, and its workers would then fit without the layout.
with suppress(ImportError):
    from distributed.protocol.serialize import dask_serialize

    dask_serialize.register(Features, _leave_to_pickle)  # type: ignore[no-untyped-call]


def _parsed(text: str | None) -> dict[str, Any] | None:
    return None if text is None else dict(json.loads(text))


def carrying(matrix: Any, layout: str | None, extraction: str | None = None) -> Features:
    features = np.asarray(matrix).view(Features)
    features._origin = Origin(layout, extraction)
    return features


def origin(X: object) -> Origin:
    return X._origin if isinstance(X, Features) else Origin()


def shared_origin(parts: Iterable[object]) -> Origin:
    """What all the parts have in common. Which clips each left out is no part of that."""
    layouts, extractions = zip(*map(origin, parts), strict=True)
    extractions = tuple(
        text and json.dumps({**json.loads(text), "skipped": []}) for text in extractions
    )
    return Origin(*(its[0] if len(set(its)) == 1 else None for its in (layouts, extractions)))


def as_features(X: Any, name: str = "X") -> Features:
    """Borrows a C-contiguous matrix of doubles, and converts any other."""
    matrix = X
    if not (type(X) in (np.ndarray, Features) and X.dtype == float and X.ndim == 2 and X.size):
        if np.ma.is_masked(X):
            raise ValueError(f"{name} has masked values; fill them in, or remove those samples")
        # The native check for NaN also says where it is.
        matrix = check_array(X, dtype=np.float64, ensure_all_finite=False, input_name=name)
    return carrying(np.require(matrix, requirements=["C", "A"]), *origin(X))


def for_native(features: Features) -> tuple[Matrix, str | None, str | None]:
    return features, *features._origin
