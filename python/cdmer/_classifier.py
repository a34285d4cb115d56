"""What all the methods' classifiers share."""

from __future__ import annotations

import json
import warnings
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import accuracy_score
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._domains import Sources, domain_column, split
from ._features import Features, Matrix, as_features, for_native
from ._options import Names, StrPath, joined
from ._running import note_once, runner

if TYPE_CHECKING:
    from typing_extensions import Self

#: Set by `benchmark` while the clips to label are a subject held out of the source's database.
held_out: ContextVar[bool] = ContextVar("held_out", default=False)


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The base of cdmer's classifiers. Each of `cdmer.METHODS` is one."""

    #: The method's name on the command line.
    method: ClassVar[str]
    #: Whether it can label a held-out subject of the source's own database.
    runs_on_folds: ClassVar[bool]
    _defaults: ClassVar[dict[str, object]]
    _gives_probabilities: ClassVar[bool]

    # Not `X_target`: it would pass a Pipeline's earlier steps by.
    __metadata_request__fit: ClassVar = {"sample_domain": True}
    __metadata_request__predict: ClassVar = {"sample_domain": True}
    __metadata_request__predict_proba: ClassVar = {"sample_domain": True}
    __metadata_request__decision_function: ClassVar = {"sample_domain": True}
    __metadata_request__score: ClassVar = {"sample_domain": True}

    normalize: Names | None
    select: str
    layout: str | None
    n_jobs: int | None

    classes_: NDArray[Any]
    n_features_in_: int
    transduction_: NDArray[Any]
    parameters_: dict[str, Any]
    settings_tried_: int
    converged_: bool
    objective_: float
    objective_history_: Matrix
    n_iter_: int
    group_weights_: list[dict[str, Any]]
    account_: str
    P_: Matrix
    W_: Matrix
    C_: Matrix

    #: A model, or else the sources, until `predict` brings a target.
    _state: _native.Model | Sources

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        X_target: ArrayLike | None = None,
        sample_domain: ArrayLike | None = None,
    ) -> Self:
        """Learns from the source, and adapts to the target.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The source, and any rows that `sample_domain` gives to the target.
        y : array-like of shape (n_samples,)
            Their labels. Those of the target's rows are ignored.
        X_target : array-like of shape (n_targets, n_features), default=None
            The unlabelled target. With no target, each call of `predict` adapts to its rows.
        sample_domain : array-like of shape (n_samples,), default=None
            Negative for the target's rows. Each other number is one source.
        """
        for name in [name for name in vars(self) if name.endswith("_") or name == "_state"]:
            delattr(self, name)
        recipe = self._recipe()
        sources, classes, target = split(self._checked(X, reset=True), y, sample_domain)
        if X_target is not None:
            if target is not None:
                raise ValueError("give the target as X_target or by sample_domain, not both")
            target = self._checked(X_target, name="X_target")

        if target is None and recipe.uses_target():
            for features in sources.features:
                _native.check_finite(features)
            self._state = sources
        else:
            # A method that takes nothing from a target learns the same beside any.
            stand_in = sources.features[0][:1] if target is None else target
            self._state, (labels, _), details, matrices = self._adapt(recipe, sources, stand_in)
            self._keep(details, matrices)
            if target is not None:
                self.transduction_ = classes[labels]
        self.classes_ = classes
        return self

    def predict(self, X: ArrayLike, sample_domain: ArrayLike | None = None) -> NDArray[Any]:
        """Labels clips from the target's domain.

        After a fit with a target, each row is labelled by itself. After a fit without, `X` is
        the target, and the method adapts to it. `sample_domain` is for skada, and has no effect.
        """
        labels, _ = self._label(X)
        return self.classes_[labels]

    def decision_function(self, X: ArrayLike, sample_domain: ArrayLike | None = None) -> Matrix:
        """A score for each of `classes_`. With two classes, the second's less the first's."""
        _, scores = self._label(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    @available_if(lambda self: self._gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike, sample_domain: ArrayLike | None = None) -> Matrix:
        """The probability of each of `classes_`."""
        return self._label(X)[1]

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        sample_domain: ArrayLike | None = None,
    ) -> float:
        """The accuracy. It leaves out rows of a negative `sample_domain` whose label is masked."""
        predicted = self.predict(X)
        if sample_domain is not None:
            y, classes = np.ravel(y).tolist(), set(self.classes_.tolist())
            known = np.array([label in classes for label in y])
            rows = np.flatnonzero(known | (domain_column(sample_domain, len(known)) >= 0))
            if not len(rows):
                raise ValueError("every label is masked, so there is nothing to score")
            y, predicted = [y[row] for row in rows], predicted[rows]
            sample_weight = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    def save(self, path: StrPath) -> None:
        """Writes a model file, for `cdmer.load_model` and for the command `cdmer predict`."""
        check_is_fitted(self)
        if isinstance(self._state, Sources):
            raise NotFittedError("a model is adapted to one target; give `fit` its X_target")
        self._state.save(path, [str(label) for label in self.classes_], runner(self.n_jobs))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if isinstance(model := state.get("_state"), _native.Model):
            state["_state"] = model.to_bytes(runner())
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if isinstance(model := state.get("_state"), bytes):
            state = {**state, "_state": _native.model_from_bytes(model)}
        super().__setstate__(state)

    def _recipe(self) -> _native.Recipe:
        values = ((name, getattr(self, name), default) for name, default in self._defaults.items())
        changed = [(name, str(value)) for name, value, default in values if value != default]
        normalize = None if self.normalize is None else joined(self.normalize) or "none"
        layout = None if self.layout is None else str(self.layout)
        return _native.Recipe(self.method, changed, normalize, str(self.select), layout)

    def _checked(self, X: Any, name: str = "X", reset: bool = False) -> Features:
        features = as_features(X, name)
        width = features.shape[1]
        if not isinstance(X, np.ndarray) or hasattr(self, "feature_names_in_"):
            # Columns in another order would give wrong labels in silence.
            named = X if hasattr(X, "columns") else features
            validate_data(self, named, reset=reset, skip_check_array=True)
        if reset:
            self.n_features_in_ = width
        elif width != self.n_features_in_:
            raise ValueError(
                f"{name} has {width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return features

    def _adapt(self, recipe: _native.Recipe, sources: Sources, target: Features) -> Any:
        domains = [for_native(features) for features in (*sources.features, target)]
        run = runner(self.n_jobs, note_once)
        model, labels, text, matrices = recipe.fit(domains, sources.labels, held_out.get(), run)
        details = json.loads(text)
        if not details["converged"]:
            message = f"{self.method} stopped before it converged"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return model, labels, details, matrices

    def _keep(self, details: dict[str, Any], matrices: list[tuple[str, Matrix]]) -> None:
        details["n_iter"] = details.pop("rounds")
        if "objective_history" in details:
            details["objective_history"] = np.array(details["objective_history"])
        for name, value in (*details.items(), *matrices):
            if value is not None:
                setattr(self, f"{name}_", value)

    def _label(self, X: ArrayLike) -> tuple[NDArray[np.uintp], Matrix]:
        check_is_fitted(self)
        target = self._checked(X)
        if isinstance(self._state, Sources):
            _, (labels, scores), _, _ = self._adapt(self._recipe(), self._state, target)
            return labels, scores
        return self._state.predict(for_native(target), runner(self.n_jobs))
