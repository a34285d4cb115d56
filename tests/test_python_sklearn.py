"""The classifiers as scikit-learn and skada see them, on synthetic data."""

import inspect
import pickle
from pathlib import Path

import cdmer
import numpy as np
import pandas as pd
import pytest
import stubs
from numpy.testing import assert_allclose, assert_array_equal
from quick_methods import QUICK
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator
from synthetic import CLASSES, DOMAINS, X_BOTH, XS, XT, Y_MASKED, YS, YT

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
every_method = pytest.mark.parametrize("method", QUICK.values(), ids=QUICK)

#: For the methods that adapt. docs/python.md lists them too.
CANNOT_APPLY = {
    "check_methods_subset_invariance": "`predict` adapts to its rows, so a subset is another target"
}


@every_method
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
def test_scikit_learns_checks(method):
    adapts = method not in (cdmer.SVM, cdmer.NearestNeighbor)
    check_estimator(method(), expected_failed_checks=CANNOT_APPLY if adapts else {}, on_skip=None)


def test_stm_ignores_the_targets_order_where_its_weights_are_not_unique():
    X = 3 * np.random.RandomState(0).uniform(size=(20, 3))
    orders = (np.random.RandomState(seed).permutation(20) for seed in range(100))
    fits = (cdmer.STM().fit(X, X[:, 0].astype(int), X[order] + 1e-3) for order in orders)
    assert len({fit.objective_ for fit in fits}) == 1


@every_method
def test_every_way_to_give_the_target_adapts_alike(method):
    fitted = method().fit(XS, YS, X_target=XT)
    assert_array_equal(method().fit(XS, YS).predict(XT), fitted.transduction_)
    by_domain = method().fit(X_BOTH, Y_MASKED, sample_domain=DOMAINS)
    assert_array_equal(CLASSES[by_domain.transduction_], fitted.transduction_)
    assert_array_equal(
        fitted.classes_[fitted.decision_function(XT).argmax(1)], fitted.transduction_
    )
    assert_array_equal(fitted.predict(XT[3:4]), fitted.transduction_[3:4])


@every_method
def test_a_pickle_scores_exactly_as_its_original(method):
    for fitted in (method().fit(XS, YS, X_target=XT), method().fit(XS, YS)):
        copy = pickle.loads(pickle.dumps(fitted))
        assert_array_equal(copy.decision_function(XT), fitted.decision_function(XT))
        assert vars(copy).keys() == vars(fitted).keys()
        with pytest.raises(NotFittedError):
            clone(copy).predict(XT)


def test_the_classes_and_their_stubs_follow_the_registry(cli):
    registry = cli.json("methods")["methods"]
    assert [method["name"] for method in registry] == list(cdmer.METHODS)
    for method in registry:
        classifier = getattr(cdmer, method["class"])
        keywords = inspect.signature(classifier).parameters
        assert keywords.keys() == classifier().get_params().keys()
        for parameter in method["parameters"]:
            default = None if parameter["shrinks_to_fit"] else parameter["default"]
            assert keywords[parameter["name"]].default == default
            assert parameter["help"] in classifier.__doc__
        if method["slow"]:
            continue
        fitted = classifier().fit(XS, YS, X_target=XT)
        sums_to_one = np.allclose(fitted.decision_function(XT).sum(1), 1, rtol=0, atol=1e-12)
        assert sums_to_one or not hasattr(fitted, "predict_proba")
    installed = Path(cdmer.__file__).with_name(stubs.PATH.name).read_text(encoding="utf-8")
    assert installed == stubs.text(), "run `cargo xtask stubs`"


def test_the_svm_is_scikit_learns():
    theirs = SVC(kernel="linear", C=0.1, tol=1e-9).fit(XS, YS == "positive")
    ours = cdmer.SVM(c=0.1, normalize="none").fit(XS, YS == "positive")
    assert_array_equal(*(model.decision_function(XT).argsort() for model in (ours, theirs)))
    assert_array_equal(ours.predict(XT), theirs.predict(XT))
    assert ours.predict(XT).dtype == bool


def test_tkrm_gives_the_matrices_of_its_objective():
    model = cdmer.TKRM(lambda1=0.5, lambda2=0.2, lambda3=0.1, normalize="none")
    model.fit(XS, YS, X_target=XT)
    assert_allclose(XT @ X_BOTH.T @ model.P_, model.decision_function(XT), atol=1e-9)
    assert model.W_.shape == (len(XS), len(XT))
    assert model.objective_history_[-1] == model.objective_
    assert len(model.objective_history_) == model.n_iter_ > 1
    with pytest.warns(ConvergenceWarning):
        assert not model.set_params(max_rounds=1).fit(XS, YS, X_target=XT).converged_
    assert not hasattr(model.fit(XS, YS), "P_")


@pytest.mark.parametrize("placeholder", [None, np.nan, -1, "surprise"])
def test_the_targets_labels_are_ignored_wherever_its_rows_lie(placeholder):
    y = np.array([*YS, *[placeholder] * len(XT)], dtype=object)
    order = np.argsort(np.r_[: len(XS), : len(XT)], kind="stable")
    model = cdmer.IDSDA().fit(X_BOTH[order], y[order], sample_domain=DOMAINS[order])
    assert_array_equal(model.transduction_, cdmer.IDSDA().fit(XS, YS).predict(XT))
    assert list(model.classes_) == list(CLASSES)


def test_a_pipeline_adapts_by_sample_domain():
    scaled = StandardScaler().fit_transform(X_BOTH)
    expected = cdmer.CORAL().fit(scaled, Y_MASKED, sample_domain=DOMAINS).transduction_
    pipeline = make_pipeline(StandardScaler(), cdmer.CORAL())
    pipeline.fit(X_BOTH, Y_MASKED, coral__sample_domain=DOMAINS)
    assert_array_equal(pipeline.predict(XT), expected)
    with config_context(enable_metadata_routing=True):
        assert_array_equal(
            clone(pipeline).fit(X_BOTH, Y_MASKED, sample_domain=DOMAINS)[-1].transduction_, expected
        )
        with pytest.raises(ValueError, match="X_target"):
            pipeline.fit(XS, YS, X_target=XT)


def test_grid_search():
    search = GridSearchCV(cdmer.TKRM(), {"lambda3": np.array([1e6, 1])}, cv=3, error_score="raise")
    search.fit(XS, YS, X_target=XT)
    assert search.best_params_ == {"lambda3": 1}
    assert_array_equal(search.predict(XT), cdmer.TKRM().fit(XS, YS).predict(XT))


def test_skadas_cross_validators_and_scorers():
    # Importing skada turns routing on for good, unless it happens in here.
    with config_context(enable_metadata_routing=True):
        from skada.metrics import PredictionEntropyScorer
        from skada.model_selection import SourceTargetShuffleSplit

        splits = SourceTargetShuffleSplit(n_splits=3, test_size=0.3, random_state=0)
        options = {"params": {"sample_domain": DOMAINS}, "cv": splits, "error_score": "raise"}
        folds = cross_validate(
            cdmer.Auto(), X_BOTH, Y_MASKED, return_estimator=True, return_indices=True, **options
        )
        entropy = cross_validate(
            cdmer.Auto(), X_BOTH, Y_MASKED, scoring=PredictionEntropyScorer(), **options
        )
    assert np.all(entropy["test_score"] < 0)
    for fold, model in enumerate(folds["estimator"]):
        train, test = (folds["indices"][part][fold] for part in ("train", "test"))
        assert len(model.transduction_) == np.sum(DOMAINS[train] < 0)
        labelled = test[DOMAINS[test] > 0]
        right = model.predict(X_BOTH[labelled]) == Y_MASKED[labelled]
        assert folds["test_score"][fold] == right.mean()


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        lambda X: X[::-1].copy()[::-1],
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: X.astype(np.float16),
        lambda X: X.astype(np.int8),
        lambda X: X.astype(">f8"),
        lambda X: pd.DataFrame(X).add_prefix("bin"),
        lambda X: pd.DataFrame(X).astype("Int64"),
        np.ndarray.tolist,
        unaligned,
    ],
)
def test_any_layout_or_dtype_gives_the_same_scores(convert):
    source, target = np.rint(4 * XS), np.rint(4 * XT)
    expected = cdmer.Auto().fit(source, YS).predict_proba(target)
    model = cdmer.Auto().fit(convert(source), pd.Series(YS, dtype="category"), convert(target))
    assert_allclose(model.predict_proba(convert(target)), expected, atol=1e-12)


@pytest.mark.parametrize(
    "names", [np.int8([7, -1, 3]), np.array(["b", "B", "10"]), np.r_[3.0, 1, 2]]
)
def test_labels_keep_their_values_and_type(names):
    indices = np.searchsorted(CLASSES, YS)
    predicted = cdmer.SA().fit(XS, names[indices]).predict(XT)
    assert predicted.dtype == names.dtype
    assert_array_equal(predicted, names[cdmer.SA().fit(XS, indices).predict(XT)])


def with_nan(X):
    X = X.copy()
    X[2, 4] = np.nan
    return X


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cdmer.TKRM(lambda1=-1).fit(XS, YS), "lambda1 must be a number"),
        (lambda: cdmer.TKRM(kernel="gausian").fit(XS, YS), "did you mean `gaussian`"),
        (lambda: cdmer.SVM(normalize=["l1", "zcore"]).fit(XS, YS), "did you mean `zscore`"),
        (lambda: cdmer.SVM(select="oracle").fit(XS, YS), "reads the target's labels"),
        (lambda: cdmer.SVM(n_jobs=0).fit(XS, YS), "n_jobs must be"),
        (lambda: cdmer.SVM(normalize="mirror").fit(XS, YS), "needs the features' layout"),
        (lambda: cdmer.SA().fit(with_nan(XS), YS), "the source: row 3, column 5 is NaN"),
        (lambda: cdmer.SA().fit(XS, YS, with_nan(XT)), "the target: row 3, column 5 is NaN"),
        (lambda: cdmer.SA().fit(np.ma.masked_greater(XS, 2), YS), "masked values"),
        (lambda: cdmer.SA().fit(XS, YS, XT[:, 1:]), "X_target has 9 features"),
        (lambda: cdmer.SA().fit(XS, YT), "36 samples, but y has 27"),
        (lambda: cdmer.SA().fit(XS, [None, *YS[1:]]), "NaN or None, in row 1"),
        (lambda: cdmer.SA().fit(XS, ["a"] * len(XS)), "only one class"),
        (lambda: cdmer.SA().fit(XS, YS).predict(XT[:1]), "at least 2 target clips"),
        (lambda: cdmer.SA().fit(X_BOTH, Y_MASKED, XT, DOMAINS), "not both"),
        (lambda: cdmer.SA().fit(X_BOTH, Y_MASKED, sample_domain=-abs(DOMAINS)), "no source"),
    ],
)
def test_bad_input_is_a_value_error_that_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_limit_holds_within_its_block():
    with cdmer.limits(max_samples=40), pytest.raises(ValueError, match="past the limit of 40"):
        cdmer.TKRM().fit(XS, YS, XT)
    assert cdmer.TKRM().fit(XS, YS, XT).converged_
