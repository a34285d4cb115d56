"""Cross-database micro-expression recognition, as scikit-learn classifiers.

source, target = cdmer.load("casme2.npz", "smic.npz")
labels = cdmer.Auto().fit(source.X, source.y).predict(target.X)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION

__version__ = VERSION

if TYPE_CHECKING:
    from ._api import *  # noqa: F403
    from ._methods import *  # noqa: F403
else:
    # On first use, so that the command does not wait a second for scikit-learn.
    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            api = import_module("._api", __name__)
            if name in ("__all__", *api.__all__):
                globals()[name] = getattr(api, name)
                return globals()[name]
        raise AttributeError(f"module 'cdmer' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
