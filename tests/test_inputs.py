"""Inputs that do not go together, leak or hold stray labels meet the same outcome at every door.

The data are synthetic unless a test takes the `data` fixture.
"""

import json
import logging
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import cdmer
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

NAMES = ["brow", "lid", "cheek", "nose", "lip", "corner", "chin", "jaw", "eye", "temple"]
CLASSES = np.array(["negative", "positive", "surprise"])


def table(seed, clips=90):
    """Sorted by class, as databases are."""
    random = np.random.default_rng(seed)
    classes = np.arange(clips) * 3 // clips
    values = random.normal(size=(clips, 10)) + 2.2 * np.eye(10)[classes] + random.normal(size=10)
    return pd.DataFrame(values, columns=NAMES).assign(label=CLASSES[classes])


S, S2, T = table(0), table(1), table(2, 60)


def labelled(frame, *names):
    return frame.assign(label=frame.label.map(dict(zip(CLASSES, names, strict=True))))


def changed(frame, row, label):
    return frame.assign(label=frame.label.astype(object).mask(frame.index == row, label))


def shuffled(frame):
    return frame.sample(frac=0.8, random_state=0)


def codes(frame):
    return frame.label.map({"negative": 4, "positive": 1, "surprise": 2})


@dataclass
class Case:
    """`outcome` is "same" as from `clean`, or "error: PATTERN" or "caveat: PATTERN"."""

    sources: list
    target: pd.DataFrame
    outcome: str
    options: dict = field(default_factory=dict)
    clean: tuple = ([S], T)
    needs_names: bool = False


NUMBERED = [labelled(S, 0, 1, 2), labelled(S2, 0, 1, 2)], labelled(T, 0, 1, 2)
ROW_NUMBERS = [shuffled(S).reset_index(names="X")], shuffled(T).reset_index(names="X")
CASES = {
    "columns reversed": Case([S], T.iloc[:, ::-1], "same", needs_names=True),
    "one source's columns reversed": Case(
        [S, S2.iloc[:, ::-1]], T, "same", clean=([S, S2], T), needs_names=True
    ),
    "numbered columns reversed": Case(
        [S.rename(columns=dict(zip(NAMES, range(10), strict=True)))],
        T.rename(columns=dict(zip(NAMES, range(10), strict=True))).iloc[:, ::-1],
        "same",
        needs_names=True,
    ),
    "a column renamed": Case(
        [S], T.iloc[:, ::-1].rename(columns={"lip": "age"}), "error: `lip`.*`age`", needs_names=True
    ),
    "a column missing": Case([S], T.drop(columns="lip"), "error: `lip`", needs_names=True),
    "two numberings": Case(
        [labelled(S, 1, 2, 3), NUMBERED[0][1]], NUMBERED[1], "error: different classes"
    ),
    "two names for a class": Case(
        [S, labelled(S2, "negative", "happiness", "surprise")], T, "error: different classes"
    ),
    "classes swapped": Case(
        [S, labelled(S2, "positive", "negative", "surprise")],
        T,
        "error: different orders.*:negative=positive,positive=negative",
    ),
    "classes shifted": Case(
        [NUMBERED[0][0], labelled(S2, 1, 2, 0)], NUMBERED[1], "error: different orders"
    ),
    "relabelling that reaches the target": Case(
        [labelled(S, 1, 2, 3)], NUMBERED[1], "error: already has", {"relabel": "1=0,2=1,3=2"}
    ),
    "one input relabelled": Case(
        [labelled(S, 1, 2, 3), NUMBERED[0][1]],
        NUMBERED[1],
        "same",
        {"relabel": "s1:1=0,2=1,3=2"},
        clean=NUMBERED,
    ),
    "the label as a column": Case(
        [S.assign(z=codes(S))], T.assign(z=codes(T)), "error: `(z|11)` only recodes the labels"
    ),
    "a finer label as a column": Case(
        [S.assign(emotion_id=3 * codes(S) + S.index % 2)],
        T.assign(emotion_id=3 * codes(T) + T.index % 2),
        "error: `(emotion_id|11)` only recodes the labels",
    ),
    "old row numbers": Case(*ROW_NUMBERS, "error: `(X|1)` only counts the rows"),
    "folds": Case(
        [S.assign(fold=S.index % 5)],
        T.assign(fold=T.index % 5),
        "error: `fold` only",
        needs_names=True,
    ),
    "sessions": Case(
        [S.assign(take=S.index // 4 % 7)],
        T.assign(take=T.index // 4 % 7),
        "error: `(take|11)` only",
    ),
    "a count that is a feature": Case(
        [S.assign(blinks=(S.lip.abs() * 3).round())],
        T.assign(blinks=(T.lip.abs() * 3).round()),
        "same",
        clean=None,
    ),
    "half the source as the target": Case([S], S.iloc[::2], "caveat: (45 of|duplicate rows)"),
    "a slip": Case([changed(S, 7, "negtive")], T, "error: `negtive` in row 8"),
    **{
        f"{label} for no label": Case([changed(S, 40, label)], T, "error: in row 41 stands for no")
        for label in ("?", "-", "unknown", "-1")
    },
    "-1 among numbers": Case(
        [changed(labelled(S, 1, 2, 3), 40, -1)], labelled(T, 1, 2, 3), "error: `-1` in row 41"
    ),
    "a target of placeholders": Case([S], T.assign(label="?"), "same"),
}


def arrays(frame):
    return frame.drop(columns="label"), np.array(frame.label.tolist())


def saved(frame, path):
    X, y = arrays(frame)
    if path.suffix == ".csv":
        frame.to_csv(path, index=False)
    elif path.suffix == ".npz":
        np.savez(path, X=X.to_numpy(float), y=y)
    else:
        savemat(path, {"X": X.to_numpy(float), "y": y})
    return path


def command(cli, *arguments, **options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    done = subprocess.run([cli.path, *arguments, *flags, "--json"], capture_output=True, text=True)
    if done.returncode:
        raise ValueError(done.stderr)
    return json.loads(done.stdout)


def from_results(results):
    task, cell = next(
        (task, cell)
        for task, cell in zip(results["tasks"], results["results"], strict=True)
        if task["target"] == "t"
    )
    return cell["predictions"], task["same_people"] or ""


def from_fit(sources, target):
    X = pd.concat if isinstance(target, pd.DataFrame) else np.vstack
    domains = np.repeat(range(len(sources)), [len(y) for _, y in sources])
    model = cdmer.IDSDA().fit(
        X([X for X, _ in sources]), np.concatenate([y for _, y in sources]), target, domains
    )
    return [str(label) for label in model.transduction_], " ".join(model.caveats_)


def by_adapt(cli, files, frames, options):
    sides = "--source", *files[:-1], "--target", files[-1]
    done = command(cli, "adapt", "--method=idsda", *sides, **options)
    return done["predictions"], " ".join(done["caveats"])


def by_benchmark(cli, files, frames, options):
    flags = "--methods=idsda", "--protocol=holdout"
    return from_results(command(cli, "benchmark", *files, *flags, **options))


def by_load_and_fit(cli, files, frames, options):
    *sources, target = cdmer.load(*files, **options)
    return from_fit([(source.X, source.y) for source in sources], target.X)


def by_frames_and_fit(cli, files, frames, options):
    return from_fit([arrays(frame) for frame in frames[:-1]], arrays(frames[-1])[0])


def by_frames_and_benchmark(cli, files, frames, options):
    databases = {file.stem: arrays(frame) for file, frame in zip(files, frames, strict=True)}
    return from_results(cdmer.benchmark(databases, "idsda", protocol="holdout", **options).details)


DOORS = [
    *((door, ".csv") for door in (by_adapt, by_benchmark, by_load_and_fit)),
    (by_adapt, ".npz"),
    (by_benchmark, ".mat"),
    (by_frames_and_fit, ".csv"),
    (by_frames_and_benchmark, ".csv"),
]


def through(door, cli, folder, suffix, sources, target, options):
    names = [f"s{number}" for number, _ in enumerate(sources, 1)] + ["t"]
    frames = [*sources, target]
    files = [saved(it, folder / f"{name}{suffix}") for name, it in zip(names, frames, strict=True)]
    return door(cli, files, frames, options)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_every_door_gives_the_same_outcome(cli, tmp_path, case):
    kind, _, pattern = case.outcome.partition(": ")
    clean = case.clean or (case.sources, case.target)
    expected, _ = through(by_adapt, cli, tmp_path, ".csv", *clean, {})
    for door, suffix in DOORS:
        # Arrays have no names, and `fit` takes its labels as they are.
        if (case.needs_names and suffix != ".csv") or (case.options and door is by_frames_and_fit):
            continue
        arguments = door, cli, tmp_path, suffix, case.sources, case.target, case.options
        if kind == "error":
            with pytest.raises(ValueError, match=pattern) as error:
                through(*arguments)
            assert "--" not in str(error.value) or door in (by_adapt, by_benchmark)
        else:
            labels, caveat = through(*arguments)
            is_right = re.search(pattern, caveat) if pattern else (labels, caveat) == (expected, "")
            assert is_right, (door.__name__, suffix)


def test_the_remedies_that_the_errors_give_work(cli, tmp_path):
    for name in ("classes shifted", "relabelling that reaches the target", "old row numbers"):
        case = CASES[name]
        for suffix in (".csv", ".npz"):
            arguments = by_adapt, cli, tmp_path, suffix, case.sources, case.target
            with pytest.raises(ValueError) as error:
                through(*arguments, case.options)
            option, value = re.search(
                r"--([a-z-]+) '?([^' ]+?)'?(,? or |$)", str(error.value)
            ).groups()[:2]
            labels, _ = through(*arguments, {option: value})
            assert np.mean(np.array(labels) == case.target.label.astype(str)) > 0.7
    slip = CASES["a slip"]
    arguments = by_adapt, cli, tmp_path, ".csv", slip.sources, slip.target
    assert through(*arguments, {"relabel": "negtive=negative"}) == through(
        *arguments[:4], [S], T, {}
    )
    source, target = saved(slip.sources[0], tmp_path / "s.csv"), saved(T, tmp_path / "t.csv")
    trusted = cli.json("adapt", "--source", source, "--target", target, "--trust-inputs")
    assert "negtive" in trusted["classes"]


def test_a_targets_labels_can_be_ignored(cli, tmp_path):
    source, target = saved(S, tmp_path / "s.csv"), saved(T.assign(label=0), tmp_path / "t.csv")
    adapt = "adapt", "--source", source, "--target", target
    assert "--target-labels none" in cli.error(*adapt)
    done = cli.json(*adapt, "--target-labels", "none")
    assert done["metrics"] is None and len(done["predictions"]) == len(T)
    benchmark = "benchmark", source, target, "--methods", "auto"
    assert re.search("--labels '?t=none", cli.error(*benchmark))
    assert from_results(cli.json(*benchmark, "--labels", "t=none"))[0] == done["predictions"]
    assert cdmer.load(target, labels="none").y is None


def test_a_model_knows_its_columns(cli, tmp_path):
    source, target = saved(S, tmp_path / "s.csv"), saved(T, tmp_path / "t.csv")
    model = tmp_path / "m.model"
    expected = cli.json("adapt", "--source", source, "--target", target, "--save", model)
    moved = saved(T.iloc[:, ::-1], tmp_path / "moved.csv")
    assert cli.json("predict", "--model", model, moved)["metrics"] == expected["metrics"]
    loaded = cdmer.load_model(model)
    for X in (cdmer.load(moved).X, T[NAMES[::-1]], cdmer.load(target).X[:, ::-1]):
        assert list(loaded.predict(X)) == expected["predictions"]
    apart = cdmer.load(source), cdmer.load(moved)
    fitted = cdmer.Auto().fit(apart[0].X, apart[0].y)
    assert list(fitted.predict(apart[1].X)) == expected["predictions"]
    both = np.vstack([apart[0].X, apart[1].X])
    domains = np.repeat([1, -1], [len(S), len(T)])
    fitted.fit(both, np.r_[apart[0].y, apart[1].y], sample_domain=domains)
    assert list(fitted.transduction_) == expected["predictions"]
    renamed = saved(T.rename(columns={"lip": "age"}), tmp_path / "renamed.csv")
    assert "`age`" in cli.error("predict", "--model", model, renamed)


def test_a_doubt_stands_beside_the_score(cli, tmp_path):
    people = np.array(["ada", "bo", "cy"])
    source = saved(S.assign(subject=people[S.index % 3]), tmp_path / "s.csv")
    targets = {
        "same people": T.assign(subject=people[T.index % 2]),
        "also in": S.iloc[::2],
        "far below chance": labelled(T, "positive", "surprise", "negative"),
    }
    for doubt, target in targets.items():
        shown = cli.run("adapt", "--source", source, "--target", saved(target, tmp_path / "t.csv"))
        assert re.search(f"Caution: .*{doubt}.*\nMean F1", shown.stdout)
    shown = cli.run("benchmark", source, tmp_path / "t.csv", "--methods", "auto")
    assert "far below chance" in shown.stdout


def test_a_composite_waits_to_hear_whose_ids_are_the_same_people(cli, tmp_path):
    numbered = [it.assign(subject=[f"s0{row % 4}" for row in it.index]) for it in (S, T)]
    files = [
        saved(it, tmp_path / name) for it, name in zip(numbered, ("a.csv", "b.csv"), strict=True)
    ]
    run = "benchmark", *files, "--protocol", "composite", "--methods", "svm"
    assert "--same-people a:b" in cli.error(*run)
    with pytest.raises(ValueError, match='same_people="none"'):
        cdmer.benchmark(files, "svm", protocol="composite")
    assert cli.json(*run, "--same-people", "a:b")["tasks"][0]["folds"] == 4
    assert cli.json(*run, "--same-people", "none")["tasks"][0]["folds"] == 8
    assert cdmer.benchmark(files, "svm", protocol="composite", same_people="none")[0]["folds"] == 8


@pytest.mark.parametrize("protocol", ["composite", "cdmer"])
def test_a_partial_protocol_says_so_in_every_table_and_file(cli, tmp_path, protocol):
    frames = {"casme2.csv": S, "smic.csv": T}
    files = [saved(it.assign(subject=it.index % 3), tmp_path / name) for name, it in frames.items()]
    run = "benchmark", *files, "--protocol", protocol, "--methods", "svm", "--out", tmp_path / "out"
    for _ in range(2):
        assert "not comparable" in cli.run(*run).stdout
    for file in (tmp_path / "out").glob("*.*"):
        text = file.read_text()
        tables = text.count("\\begin{table") + text.count("\n| Method") + text.count('"scores">')
        assert text.count("not comparable") >= max(1, tables - 1), file.name
    assert "not comparable" in cdmer.benchmark(files, "svm", protocol=protocol)[0]["notes"]


def test_saving_training_features_is_said(cli, tmp_path, caplog):
    source, target = saved(S, tmp_path / "s.csv"), saved(T, tmp_path / "t.csv")
    adapt = "adapt", "--source", source, "--target", target, "--save", tmp_path / "m.model"
    holds = {"1nn": True, "tkrm --set kernel=gaussian": True, "sa --set classifier=1nn": True}
    for method, expected in {**holds, "tkrm": False, "idsda": False, "svm": False}.items():
        assert (
            "holds the features" in cli.run(*adapt, "--method", *method.split()).stderr
        ) == expected
    with caplog.at_level(logging.WARNING, "cdmer"):
        cdmer.NearestNeighbor().fit(*arrays(S)).save(tmp_path / "m.model")
    assert "holds the features" in caplog.text


@pytest.fixture(scope="module")
def clips(cli, tmp_path_factory):
    """Folders of twelve clips of noise, in three classes."""
    from PIL import Image

    root, random = tmp_path_factory.mktemp("clips"), np.random.default_rng(0)
    for number in range(12):
        folder = root / CLASSES[number % 3] / str(number)
        folder.mkdir(parents=True)
        for frame in range(3):
            Image.fromarray(random.integers(255, size=(48, 48), dtype=np.uint8)).save(
                folder / f"{frame}.png"
            )
    return root


def refused_everywhere(cli, source, target, pattern):
    files = [Path(source), Path(target)]
    for door in (by_adapt, by_benchmark, by_load_and_fit):
        with pytest.raises(ValueError, match=pattern):
            door(cli, files, None, {})
    source, target = (cdmer.load(file) for file in files)
    with pytest.raises(ValueError, match=pattern):
        cdmer.SVM().fit(source.X, source.y, target.X)
    with pytest.raises(ValueError, match=pattern):
        cdmer.SVM().fit(source.X, source.y).predict(target.X)


def test_other_settings_are_refused_in_any_format(cli, clips, tmp_path):
    extract = "extract", clips, "--face", "none", "--set", "grids=1"
    cli.run(*extract, "--out", tmp_path / "s.csv")
    cli.run(*extract, "--set", "radius=1", "--out", tmp_path / "t.csv")
    refused_everywhere(cli, tmp_path / "s.csv", tmp_path / "t.csv", "radius is 3 against 1")
    frames = [pd.read_csv(tmp_path / name).drop(columns="clip") for name in ("s.csv", "t.csv")]
    with pytest.raises(ValueError, match="radius is 3 against 1"):
        by_frames_and_fit(cli, None, frames, {})

    model = tmp_path / "m.model"
    cli.run(
        "adapt", "--source", tmp_path / "s.csv", "--target", tmp_path / "s.csv", "--save", model
    )
    cli.run("predict", "--model", model, clips, "--descriptor", "lbp-top")
    for flag in ("--descriptor=flow", "--preset=idsda", "--extract-set=radius=1"):
        assert "different settings" in cli.error("predict", "--model", model, clips, flag)


def test_published_features_are_refused_beside_others_of_their_width(cli, clips, data, tmp_path):
    target = tmp_path / "t.npz"
    cli.run("extract", clips, "--face", "none", "--set", "radius=1", "--out", target)
    refused_everywhere(cli, next(data.glob("lbptop/*VIS*")), target, "radius is . against .")


def test_real_sources_in_another_order_are_found_and_no_others(data, flow_files):
    C, N, V = cdmer.load(*sorted(data.glob("lbptop/*.mat")))
    for first, second in ((C, V), (C, N), (V, N), cdmer.load(*flow_files)):
        classes, indices = np.unique(second.y, return_inverse=True)
        domains = np.repeat([0, 1], [len(first.y), len(second.y)])
        X = np.vstack([first.X, second.X])
        cdmer.SVM().fit(X, np.r_[first.y, second.y], sample_domain=domains)
        for order in ([1, 0, 2], [2, 1, 0], [0, 2, 1], [1, 2, 0], [2, 0, 1]):
            with pytest.raises(ValueError, match="different orders"):
                cdmer.SVM().fit(X, np.r_[first.y, classes[order][indices]], sample_domain=domains)
