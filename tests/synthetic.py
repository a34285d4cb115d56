"""Small synthetic databases for the Python package's tests."""

import numpy as np

CLASSES = np.array(["negative", "positive", "surprise"])


def database(seed, clips=36, width=10):
    """Features, labels and subjects. Each seed shifts the whole database another way."""
    random = np.random.default_rng(seed)
    classes = random.permutation(clips) % 3
    X = random.normal(size=(clips, width)) + 2 * np.eye(width)[classes] + random.normal(size=width)
    return X, CLASSES[classes], np.arange(clips) % 4


XS, YS, _ = database(0)
XT, YT, _ = database(1, clips=27)
#: Both, as skada packs them.
X_BOTH = np.vstack([XS, XT])
DOMAINS = np.repeat([1, -2], [len(XS), len(XT)])
Y_MASKED = np.concatenate([np.searchsorted(CLASSES, YS), np.full(len(XT), -1)])
