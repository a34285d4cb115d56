"""Feature files as other programs write them, all holding the same synthetic data."""

import io
import shlex
import shutil
import struct
import subprocess
import zipfile
import zlib

import h5py
import hdf5storage
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
import trees
from conftest import best_classes

from bench import datasets

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(0, 200, (24, 7)).astype(float)
Y = RANDOM.permutation(np.arange(24) % 3 + 1)
TARGET = RANDOM.integers(0, 200, (40, 7)).astype(float)
NEAREST = ((TARGET[:, None] - X) ** 2).sum(axis=2).argmin(axis=1)
WORDS = np.array(["", "negative", "positive", "größer"])[Y]
FRAME = pd.DataFrame(X).add_prefix("f").assign(label=Y)
CLIPS = [f"clip{row}" for row in range(len(X))]


@pytest.fixture(autouse=True)
def in_a_folder_with_the_target(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("target.npy", TARGET)


def adapt(source, *flags, target="target.npy"):
    """1-NN's labels depend on every number and every label of the source."""
    return ["adapt", "--source", source, "--target", target, "--method", "1nn", *flags]


def check(cli, source, *flags, labels=Y, **options):
    predictions = cli.json(*adapt(source, *flags, **options))["predictions"]
    assert predictions == [str(label) for label in labels[NEAREST]]


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    ("variables", "labels"),
    [
        ({"X": X, "y": Y}, Y),
        ({"data": X.T.astype("f4"), "gnd": Y.astype("u1"), "mean": X.mean(axis=0)}, Y),
        ({"fts": X.astype("i2"), "weights": np.eye(3), "labels": WORDS}, WORDS),
        ({"a_feature": scipy.sparse.csc_array(X), "a_label": WORDS.astype(object)}, WORDS),
        ({"set": {"X": X, "y": Y[:, None]}, "note": "made up", "z": 1j * X}, Y),
    ],
)
def test_scipy(cli, variables, labels, compressed):
    scipy.io.savemat("a.mat", variables, do_compression=compressed)
    check(cli, "a.mat", labels=labels)


@pytest.mark.parametrize(
    ("features", "labels"), [(X, Y), (X.T.astype("u1"), WORDS.astype(object)), (X.astype("f4"), Y)]
)
def test_hdf5storage(cli, features, labels):
    hdf5storage.savemat("a.mat", {"X": features, "y": labels}, store_python_metadata=False)
    check(cli, "a.mat", labels=labels)


def test_sparse_and_chunked_version_7_3(cli):
    hdf5storage.savemat("a.mat", {"y": Y}, store_python_metadata=False)
    sparse = scipy.sparse.csc_array(X)
    with h5py.File("a.mat", "a") as file:
        group = file.create_group("X")
        group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(len(X)))
        group.update(data=sparse.data, ir=sparse.indices, jc=sparse.indptr)
    check(cli, "a.mat")
    with h5py.File("a.mat", "a") as file:
        del file["X"]
        wide = file.create_dataset("X", data=np.tile(X, 500).T, chunks=(33, 5), compression="gzip")
        wide.attrs["MATLAB_class"] = np.bytes_("double")
    np.save("wide.npy", np.tile(TARGET, 500))
    check(cli, "a.mat", target="wide.npy")


@pytest.mark.parametrize("kind", ["<f8", "<f4", ">f8"])
@pytest.mark.parametrize("shuffle", [False, True])
def test_version_7_3_in_chunks_of_whole_rows_as_matlab_writes_it(cli, kind, shuffle):
    wide = np.tile(X, 500).astype(kind)
    hdf5storage.savemat("a.mat", {"y": Y}, store_python_metadata=False)
    with h5py.File("a.mat", "a") as file:
        options = {"chunks": (114, len(X)), "compression": "gzip", "shuffle": shuffle}
        stored = file.create_dataset("X", data=wide.T, **options)
        stored.attrs["MATLAB_class"] = np.bytes_("single" if "4" in kind else "double")
        chunk = stored.id.get_chunk_info(3)
    np.save("wide.npy", np.tile(TARGET, 500))
    np.savez("a.npz", X=wide, y=Y)
    adapt = ["adapt", "--method", "svm", "--target", "wide.npy", "--source"]
    assert cli.json(*adapt, "a.mat")["scores"] == cli.json(*adapt, "a.npz")["scores"]
    # Only the checksum at a chunk's end is wrong.
    with open("a.mat", "r+b") as file:
        file.seek(chunk.byte_offset + chunk.size - 4)
        file.write(bytes(4))
    assert "damaged" in cli.error(*adapt, "a.mat")


@pytest.mark.skipif(not shutil.which("octave"), reason="needs octave")
def test_octave(cli):
    scipy.io.savemat("in.mat", {"X": X, "y": Y})
    script = """load in.mat; save -v6 six.mat X y; save text.mat X y; save -ascii X.txt X
        X = sparse(X); y = {'negative', 'positive', 'größer'}(y); save -v7 cells.mat X y
        X = single(full(X))'; y = char(strrep(y, 'größer', 'big')); save -v7 chars.mat X y"""
    subprocess.run(["octave", "--norc", "--eval", script], check=True, capture_output=True)
    check(cli, "six.mat")
    check(cli, "cells.mat", labels=WORDS)
    check(cli, "chars.mat", labels=np.char.replace(WORDS, "größer", "big"))
    np.save("y.npy", Y)
    check(cli, "X.txt", "--source-labels", "y.npy")
    assert "save -v7" in cli.error(*adapt("text.mat"))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    ("features", "stored", "labels"),
    [
        (X, Y.astype(float), Y),
        (np.asfortranarray(X).astype(">f4"), WORDS, WORDS),
        (X.T.astype("f2"), np.char.encode(WORDS), WORDS),
        (X.astype("u1")[:, None, :], Y.astype(">i8")[:, None], Y),
    ],
)
def test_numpy(cli, save, features, stored, labels):
    save("a.npz", features, stored)
    check(cli, "a.npz", labels=labels)


def test_the_sources_width_turns_an_unlabelled_target(cli):
    np.savez("a.npz", X=X, y=Y)
    np.save("turned.npy", TARGET.T)
    check(cli, "a.npz", target="turned.npy")


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_csv(),
        FRAME.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n"),
        FRAME.rename(columns={"label": " Emotion"}).assign(remarks="ok").to_csv(sep="\t"),
        "My features, second try\n\n" + FRAME.to_csv(index=False) + ",,,,,,,\n\n",
        pd.DataFrame(X).assign(y=Y * 1.0, Clip=CLIPS).to_csv(index=False),
        FRAME.to_csv(sep=" ", index_label=False, quoting=2),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_pandas(cli, tmp_path, text, encoding):
    (tmp_path / "a.CSV").write_bytes(text.encode(encoding))
    check(cli, "a.CSV")


def test_workbooks_and_tables_without_names(cli):
    FRAME.to_excel("a.xlsx", startrow=2, startcol=1)
    check(cli, "a.xlsx")
    np.savetxt("y.txt", Y)
    for header in (False, True):
        pd.DataFrame(X).to_csv("a.csv", header=header, index=False)
        check(cli, "a.csv", "--source-labels", "y.txt")


def test_a_workbook_gives_the_tab_that_fits_or_the_one_that_is_named(cli):
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"Study": ["Pilot", "Date"], "by": ["us", 2024]}).to_excel(book, index=False)
        FRAME.to_excel(book, sheet_name="day1", index=False)
    check(cli, "a.xlsx")
    with pd.ExcelWriter("a.xlsx", mode="a") as book:
        FRAME.assign(label=WORDS).to_excel(book, sheet_name="day2", index=False)
    assert "`day1`, `day2`" in cli.error(*adapt("a.xlsx"))
    check(cli, "a.xlsx", "--tab", "day2", labels=WORDS)
    check(cli, "a.xlsx", "--source-vars", "day1")


@pytest.mark.parametrize(("delimiter", "between_names"), [" " * 2, ",,", " ,", ", ", "\t\t"])
def test_savetxt_with_its_comments(cli, delimiter, between_names):
    header = "Made in 2024, by a script\n" + between_names.join(FRAME.columns)
    np.savetxt("a.txt", FRAME, delimiter=delimiter, header=header, footer="24 rows in all")
    check(cli, "a.txt")


@pytest.mark.parametrize(
    "storage", [{}, {"chunks": (24, 7)}, {"maxshape": (None, 7)}, {"compression": "lzf"}]
)
def test_the_latest_hdf5(cli, storage):
    with h5py.File("a.h5", "w", libver="latest") as file:
        file.create_dataset("X", data=X, **{"compression": "gzip", "chunks": (5, 3)} | storage)
        file.create_dataset("y", data=Y, compression="gzip", shuffle=True, track_times=True)
    check(cli, "a.h5")


def test_unrelated_arrays_are_passed_over(cli):
    dates = {"never": np.array(["NaT"], "M8"), "slots": np.arange(24).astype("M8[15m]")}
    np.savez("a.npz", X=X, y=Y, gaps=np.arange(3).astype("m8"), frames=np.ones((2, 5, 5)), **dates)
    check(cli, "a.npz")


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2), (1, 2, 3, 0)])
def test_pictures_of_flow_give_the_same_row_in_any_usual_order(cli, axes):
    source, target = (np.resize(it.T, (75, len(it))).T.copy() for it in (X, TARGET))
    nearest = ((target[:, None] - source) ** 2).sum(axis=2).argmin(axis=1)
    pictures = source.reshape(-1, 5, 5, 3).transpose(axes)
    np.save("flat.npy", target)
    np.savez("a.npz", flow=pictures, y=Y)
    scipy.io.savemat("a.mat", {"X": pictures, "y": Y})
    for name in ("a.npz", "a.mat"):
        found = cli.json(*adapt(name, target="flat.npy"))["predictions"]
        assert found == [str(label) for label in Y[nearest]]


def test_a_csv_from_extract_keeps_its_settings_and_layout_through_pandas(cli, tmp_path):
    for seed in range(6):
        trees.write_clip(tmp_path / "clips" / "ab"[seed % 2] / f"clip{seed}", trees.noise(seed))
    for name, radius in {"f.npz": 1, "f.csv": 1, "other.csv": 2}.items():
        cli.run("extract", "clips", "--out", name, *trees.SMALL, "--set", f"radius={radius}")
    pd.read_csv("f.csv", dtype=str).iloc[:, ::-1].to_csv("turned.csv")
    rstr = ["adapt", "--method", "rstr", "--source"]
    expected = cli.json(*rstr, "f.npz", "--target", "f.npz")["group_weights"]
    assert cli.json(*rstr, "turned.csv", "--target", "f.csv")["group_weights"] == expected
    assert "radius is 1 against 2" in cli.error(*adapt("turned.csv", target="other.csv"))


def test_columns_are_matched_by_name(cli):
    FRAME.to_csv("a.csv")
    pd.DataFrame(TARGET).add_prefix("f").iloc[:, ::-1].to_csv("b.csv")
    check(cli, "a.csv", target="b.csv")


def test_labels_are_joined_on_the_clip_or_else_by_row(cli):
    np.savez("a.npz", X=X, clip=CLIPS)
    table = pd.DataFrame({"clip": CLIPS, "label": Y})
    table[::-1].to_csv("shuffled.csv")
    check(cli, "a.npz", "--source-labels", "shuffled.csv")
    np.save("y.npy", Y)
    assert "by row" in cli.run(*adapt("a.npz", "--source-labels", "y.npy")).stderr
    reused = {"clip": np.arange(24) % 6, "subject": np.arange(24) // 6}
    np.savez("reused.npz", X=X, **reused)
    table.assign(**reused)[::-1].to_csv("reused.csv")
    check(cli, "reused.npz", "--source-labels", "reused.csv")
    table[1:].to_csv("short.csv")
    assert "lacks clip `clip0`" in cli.error(*adapt("a.npz", "--source-labels", "short.csv"))
    np.save("y.npy", Y[1:])
    assert "23 entries" in cli.error(*adapt("a.npz", "--source-labels", "y.npy"))


def test_several_candidates_are_listed_and_can_be_chosen(cli):
    np.savez("a.npz", lbp=X, hog=X[:, ::-1], coarse=Y % 2, fine=Y)
    assert "`lbp` (24 × 7), `hog` (24 × 7)" in cli.error(*adapt("a.npz"))
    assert "`coarse`" in cli.error(*adapt("a.npz", "--source-vars", "lbp"))
    assert "did you mean `fine`" in cli.error(
        *adapt("a.npz", "--source-vars", "lbp,fien"), status=2
    )
    check(cli, "a.npz", "--source-vars", "lbp,fine")


@pytest.mark.parametrize(
    "extra", [{"code": 10 * Y}, {"is_2": 1 * (Y == 2)}, {"Onset Frame": X[:, 0]}, {"n": range(24)}]
)
def test_a_column_that_is_no_feature_is_refused_until_ignored(cli, extra):
    FRAME.assign(**extra).to_csv("a.csv")
    (name,) = extra
    assert f"--ignore-columns {shlex.quote(name)}" in cli.error(*adapt("a.csv"))
    check(cli, "a.csv", "--ignore-columns", name)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"X": np.where(np.arange(168).reshape(24, 7) == 16, np.nan, X)}, "row 3, column 3 is NaN"),
        ({"X": X[:, :5]}, "different widths"),
        ({"X": np.tile(X, 4)[:, :24]}, "rows or the columns"),
        ({"X": X.reshape(4, 6, 7)}, "one label for each sample"),
        ({"y": WORDS.astype(object)}, "astype(str)"),
        ({"y": Y[1:]}, "one label for each sample"),
        ({"y": np.eye(4)[Y]}, "one label for each sample"),
        ({"subject": np.where(np.arange(24) == 4, np.nan, Y)}, "entry 5: the subject is missing"),
        ({"cdmer": '{"format_version": 99}'}, "update cdmer"),
    ],
)
def test_bad_arrays(cli, tmp_path, variables, message):
    np.savez("a.npz", **{"X": X, "y": Y} | variables)
    error = cli.error(*adapt("a.npz", "--out", "out.csv"))
    assert "a.npz" in error and message in error
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,label\n1,2,x\n\n3,inf,y\n", "line 4: column `b` is inf"),
        ("a,b,label\n1,2,x\n3,,y\n", "line 3: column `b` is empty"),
        ("a,b,label\n1,2,x\n3,4,y\n5,6,y,7\n", "line 4: it has 4 cells"),
        ("a;b;label\n1,5;2;x\n1.234;4;y\n", "one decimal mark"),
        ("a\tb\tlabel\n1,234\t2\tx\n5\t4\ty\n", "decimals or thousands"),
        ("a,label,emotion\n1,2,x\n", "`label` and `emotion`"),
        ("a,label\n1,x\n2,y\n3,\uff58.\n", "line 4: `x.` would be a class of its own"),
        ("a,b,label\n", "no samples"),
        ("", "empty"),
    ],
)
def test_bad_tables(cli, tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    assert message in cli.error(*adapt("a.csv"))


def test_files_that_are_cut_short_or_of_another_kind(cli, tmp_path):
    np.savez_compressed("a.npz", X=X, y=Y)
    scipy.io.savemat("five.mat", {"y": Y, "X": X}, do_compression=True)
    hdf5storage.savemat("seven.mat", {"X": X, "y": Y})
    for name in ("a.npz", "five.mat", "seven.mat"):
        path = tmp_path / name
        path.write_bytes(path.read_bytes()[:-100])
        assert "cut short or damaged" in cli.error(*adapt(name))
    (tmp_path / "page.npz").write_text("<html>")
    assert "not a feature file" in cli.error(*adapt("page.npz"))


def test_a_small_file_that_claims_too_much_is_refused(cli, tmp_path):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (100_000, 100_000)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile("a.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    scipy.io.savemat("sparse.mat", {"X": scipy.sparse.csc_array((100_000, 100_000))})
    array = struct.pack("<10I2H4s", 14, 2**31, 6, 8, 6, 0, 5, 8, 10**5, 10**5, 1, 1, b"X")
    packed = zlib.compress(array)
    start = (tmp_path / "sparse.mat").read_bytes()[:128]
    (tmp_path / "five.mat").write_bytes(start + struct.pack("<2I", 15, len(packed)) + packed)
    with h5py.File("seven.mat", "w") as file:
        file.create_dataset("X", (100_000, 100_000), "f8", chunks=True)
    for name in ("a.npz", "sparse.mat", "five.mat", "seven.mat"):
        assert "--max-feature-gib" in cli.error(*adapt(name))


def test_the_benchmarks_layout_is_recognised_by_more_than_its_width(cli, data):
    source, (features, _) = datasets.lbptop_path("C"), datasets.lbptop("V")
    swapped = features.copy()
    finest = swapped[:, -3 * 64 * 59 :].reshape(-1, 3, 8, 8, 59)
    swapped[:, -3 * 64 * 59 :] = finest.swapaxes(2, 3).reshape(len(features), -1)
    for name, values in {"few": features[:2], "swapped": swapped, "counts": 99 * features}.items():
        np.save(name, values)
    for target in (datasets.lbptop_path("V"), datasets.lbptop_path("N"), "few.npy"):
        assert "mirror test agree" in cli.run(*adapt(source, target=target)).stderr
    assert "unlike its mirror" in cli.error(*adapt(source, target="swapped.npy"))
    assert "sum to 1" in cli.error(*adapt(source, target="counts.npy"))
    assert cli.run(*adapt(source, "--layout", "none", target="swapped.npy")).stderr == ""
    assert "11328 columns" in cli.error(*adapt(source, "--layout", "idsda", target="few.npy"))


@pytest.mark.skipif(not shutil.which("octave"), reason="needs octave")
def test_other_programs_load_what_extract_writes_and_clips_follow_its_settings(cli, tmp_path):
    for seed, label in enumerate(["größer", "größer", "plain", "plain"]):
        trees.write_clip(tmp_path / "clips" / label / f"clip{seed}", trees.noise(seed))
    for name in ("f.npz", "f.mat"):
        cli.run("extract", "clips", "--out", name, "--face", "none", "--set", "grids=1")
    arrays, matlab = np.load("f.npz"), scipy.io.loadmat("f.mat", simplify_cells=True)
    assert all(np.array_equal(arrays[key], matlab[key]) for key in ("X", "y", "clip", "cdmer"))
    script = "load f.mat; printf('%s %.17g', y{1}, X(2, 3))"
    label, value = subprocess.check_output(
        ["octave", "--norc", "--eval", script], text=True
    ).split()
    assert (label, float(value)) == ("größer", arrays["X"][1, 2])
    found = cli.json(*adapt("f.mat", "--face", "none", target="clips"))
    assert best_classes(found) == arrays["y"].tolist()
    cli.run(
        "extract",
        "clips",
        "--out",
        "g.npz",
        "--face",
        "none",
        "--set",
        "grids=1",
        "--set",
        "radius=2",
    )
    assert "radius is 3 against 2" in cli.error(*adapt("f.mat", target="g.npz"))


@pytest.mark.parametrize("flag", ["--label-set=megc", "--descriptor=flow", "--face=align"])
def test_a_flag_for_clips_is_refused_where_there_are_none(cli, flag):
    np.savez("a.npz", X=X, y=Y)
    assert "option for clips" in cli.error(*adapt("a.npz", flag), status=2)
