"""Threads, limits and notes."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from numbers import Integral
from types import MappingProxyType

from joblib import effective_n_jobs

from ._native import Runner

MOST_THREADS = 1024

_limits: ContextVar[Mapping[str, float]] = ContextVar("limits", default=MappingProxyType({}))


def note(message: str) -> None:
    logging.getLogger("cdmer").warning("cdmer: %s", message)


# A search would repeat a fit's notes for every setting.
note_once = lru_cache(note)


def runner(n_jobs: int | None = None, hear: Callable[[str], None] = note) -> Runner:
    if n_jobs is not None:
        if not isinstance(n_jobs, Integral) or not 0 < abs(n_jobs) <= MOST_THREADS:
            raise ValueError(f"n_jobs must be None, -1 or 1 to {MOST_THREADS}, not {n_jobs!r}")
        n_jobs = n_jobs if n_jobs > 0 else effective_n_jobs(n_jobs)
    return Runner(n_jobs, dict(_limits.get()), hear)


@contextmanager
def limits(**changes: float) -> Iterator[None]:
    """Changes the limits on input within a `with` block.

    The keywords are `max_samples`, `max_feature_gib`, `max_memory_gib`, `max_megapixels`,
    `max_frames` and `max_seconds`, as the command's flags.
    """
    token = _limits.set({**_limits.get(), **changes})
    try:
        runner()  # Checks the keywords.
        yield
    finally:
        _limits.reset(token)
