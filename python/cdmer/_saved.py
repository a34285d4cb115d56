"""The command's model files."""

import json

from . import _native
from ._classifier import Classifier
from ._databases import label_array
from ._methods import METHODS
from ._options import StrPath
from ._running import runner


def load_model(path: StrPath) -> Classifier:
    """The fitted classifier in a file from `cdmer adapt --save` or `Classifier.save`.

    The file holds numbers and text only, so unlike a pickle it runs no code.
    """
    model, text = _native.read_model(path, runner())
    about = json.loads(text)
    if about["method"] not in METHODS:
        raise ValueError(f"{path}: this cdmer has no method `{about['method']}`; install a newer")
    classifier = METHODS[about["method"]]()
    known = {key: value for key, value in about["parameters"].items() if key in vars(classifier)}
    classifier.set_params(**known, normalize=",".join(about["normalize"]) or "none")
    classifier._state, classifier.n_features_in_ = model, model.width()
    classifier.parameters_, classifier.classes_ = about["parameters"], label_array(about["classes"])
    return classifier
