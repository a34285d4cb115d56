"""Published cells and reference values, on the public features."""

import numpy as np
import pytest
import scipy.io

from bench import datasets
from bench.peers.methods import PEERS

TASKS = ["CV", "VC", "CN", "NC", "VN", "NV"]
DATABASES = {"C": "CASME2", "V": "SMIC_VIS", "N": "SMIC_NIR"}
OFFICE = {"C": "Caltech10", "A": "amazon", "W": "webcam", "D": "dslr"}


@pytest.fixture
def adapt(cli, data):
    def run(task, method, *flags, **parameters):
        source, target = (
            data / "lbptop" / f"CrossCorpus_LBPTOP_R3P8_{DATABASES[key]}_112by112.mat"
            for key in task
        )
        settings = [f"--set={key}={value}" for key, value in parameters.items()]
        arguments = ["--source", source, "--target", target, "--method", method]
        return cli.json("adapt", *arguments, *flags, *settings)

    return run


def percent(result, metric="mean_f1"):
    return f"{100 * result['metrics'][metric]:.2f}"


# For each task, the published mean F1 and the parameters that give it.
CELLS = {
    ("svm",): ["47.01", "53.67", "52.95", "23.68", "61.86", "60.78"],
    ("tca", "dimension"): ["68.34 25", "57.89 92", "49.92 21", "39.37 38", "58.10 1", "65.98 8"],
    ("gfk", "dimension"): ["63.61 45", "60.56 42", "51.80 39", "44.69 24", "76.19 45", "81.42 30"],
    ("sa", "dimension"): ["59.39 31", "52.43 60", "", "35.92 39", "70.04 22", "73.94 67"],
    ("tkl", "zeta"): ["60.42 .2", "53.78 .2", "53.92 1.1", "42.48 .9", "75.58 1.2", "75.79 .8"],
    ("tgsr", "kappa", "xi"): [
        "",
        "64.03 85 .028",
        "",
        "44.74 75 .022",
        "69.84 12 44",
        "84.03 12 280",
    ],
}


@pytest.mark.parametrize(
    ("method", "names", "task", "cell"),
    [
        (method, names, task, cell)
        for (method, *names), cells in CELLS.items()
        for task, cell in zip(TASKS, cells, strict=True)
        if cell
    ],
)
def test_published_cell(adapt, method, names, task, cell):
    published, *values = cell.split()
    assert percent(adapt(task, method, **dict(zip(names, values, strict=True)))) == published


def test_easytl_on_office_caltech(cli, data):
    published = [52.6, 53.9, 51.6, 42.3, 43.1, 48.4, 35.4, 38.2, 79.6, 36.1, 38.3, 86.1]
    files = [data / "office-caltech" / f"{name}_SURF_L10.mat" for name in OFFICE.values()]
    flags = ["--method", "idsda", "--normalize", "l1,zscore"]
    results = [
        cli.json("adapt", "--source", source, "--target", target, *flags)
        for source in files
        for target in files
        if source != target
    ]
    assert [round(100 * result["metrics"]["accuracy"], 1) for result in results] == published


@pytest.mark.parametrize(
    ("method", "normalize", "row"),
    [
        (
            "idsda",
            "none",
            "48.06/50.70 32.86/36.15 47.54/47.89 30.62/31.54 64.95/66.20 63.45/63.38",
        ),
        (
            "idsda",
            "zscore",
            "65.52/66.20 51.20/50.77 47.57/49.30 34.26/35.38 68.36/69.01 71.28/71.83",
        ),
        (
            "coral",
            "none",
            "49.10/52.11 53.18/52.31 55.81/54.93 22.25/22.31 67.20/69.01 59.98/63.38",
        ),
    ],
)
def test_reference_row(adapt, method, normalize, row):
    results = [adapt(task, method, "--normalize", normalize) for task in TASKS]
    assert [f"{percent(it)}/{percent(it, 'accuracy')}" for it in results] == row.split()


@pytest.mark.parametrize(
    ("task", "lambdas", "minimum"),
    [
        ("CV", (1, 1, 1), 35.015511),
        ("CV", (0.1, 0.1, 0.1), 9.236628),
        ("VC", (1, 1, 1), 22.566982),
        ("NC", (0.5, 10, 10), 42.698295),
    ],
)
def test_tkrm_reaches_the_minimum_where_w_stays_zero(adapt, task, lambdas, minimum):
    result = adapt(task, "tkrm", lambda1=lambdas[0], lambda2=lambdas[1], lambda3=lambdas[2])
    assert result["objective"] == pytest.approx(minimum, rel=1e-6)
    assert (result["rounds"], result["converged"]) == (1, True)


@pytest.mark.parametrize(
    ("task", "lambdas", "reached"), [("VC", (5, 0.5, 0.2), 11.1383), ("CN", (2, 0.2, 3), 47.698)]
)
def test_tkrm_descends_over_many_rounds(adapt, task, lambdas, reached):
    result = adapt(task, "tkrm", lambda1=lambdas[0], lambda2=lambdas[1], lambda3=lambdas[2])
    assert result["objective"] == pytest.approx(reached, rel=2e-5)
    assert 10 < result["rounds"] < 40
    assert result["converged"]
    assert (np.diff(result["objective_history"]) <= 0).all()


@pytest.mark.parametrize(("method", "authors"), [("tsrg", 135.810523), ("drls", 8.228892)])
def test_objective_is_at_or_below_the_authors(adapt, method, authors):
    assert 0.998 * authors < adapt("CV", method, lambda1=1, mu=0.1)["objective"] <= authors


def test_tgsr_matches_a_sample_of_its_authors_grids(adapt, data):
    random, matches = np.random.default_rng(0), []
    for task in TASKS:
        name = f"Acc_record_3class_{DATABASES[task[0]]}_{DATABASES[task[1]]}_feature_LBPTOP_R3P8"
        grid = scipy.io.loadmat(data / "lbptop-tgsr-grid" / f"{name}.mat")["Acc"]
        for kappa, xi, accuracy, _ in random.choice(grid, 15, replace=False):
            ours = adapt(task, "tgsr", kappa=int(kappa), xi=xi)["metrics"]["accuracy"]
            matches.append(abs(ours - accuracy) < 1e-9)
    print(f"{sum(matches)} of {len(matches)} settings match")
    assert np.mean(matches) >= 0.95


@pytest.mark.parametrize("method", ["stm", "iw-svm"])
@pytest.mark.parametrize("task", ["CV", "NC"])
def test_a_weighting_method_equals_its_plain_version(adapt, method, task):
    (source, labels), (target, _) = map(datasets.lbptop, task)
    # A tie goes to the class that comes first, and in scikit-learn to the lowest.
    first_rows = np.unique(labels, return_index=True)[1][labels]
    plain = labels[PEERS[method](source, first_rows, target)]
    result = adapt(task, method)
    assert result["converged"]
    assert [result["classes"].index(label) for label in result["predictions"]] == plain.tolist()
