"""The tables of `adapt` and `predict` keep a list's own columns, and a row for each bad clip."""

import pandas as pd
import pytest
from trees import noise, write_clip

LIST = """path,onset,offset,Question,label
take,1,4,"Why, then?",a
gone,1,4,=1+1,b
take,3,8,third,b
take,2,7,,a
"""


@pytest.fixture
def adapt(cli, tmp_path):
    for seed in range(4):
        write_clip(tmp_path / "source" / "ab"[seed % 2] / str(seed), noise(seed))
    write_clip(tmp_path / "take", noise(9))
    (tmp_path / "cuts.csv").write_text(LIST)
    flags = ["--source", "source", "--method", "svm", "--face", "none", "--skip-bad", "-o", "t.csv"]
    return lambda *more, **options: cli.run("adapt", *flags, *more, cwd=tmp_path, **options)


def test_a_lists_columns_and_bad_clips_are_kept(cli, adapt, tmp_path):
    adapt("--target", "cuts.csv", "--save", "m")
    adapted = pd.read_csv(tmp_path / "t.csv")
    cli.run("predict", "--model", "m", "cuts.csv", "--skip-bad", "-o", "t.csv", cwd=tmp_path)
    for table in (adapted, pd.read_csv(tmp_path / "t.csv")):
        assert list(table)[:4] == ["clip", "label", "score_a", "score_b"]
        assert list(table)[-6:] == ["path", "onset", "offset", "Question", "list_label", "skipped"]
        assert list(table.Question[:3]) == ["Why, then?", "'=1+1", "third"]
        assert list(table.onset) == [1, 1, 3, 2]
        assert (
            list(table.label.isna()) == list(table.skipped.notna()) == [False, True, False, False]
        )
        assert "no such folder" in table.skipped[1]


def test_such_a_table_is_a_list_whose_guesses_are_no_labels(cli, adapt, tmp_path):
    adapt("--target", "cuts.csv")
    extract = ["extract", "t.csv", "--face", "none", "--skip-bad", "-o", "f.npz"]
    assert "guesses" in cli.run(*extract, cwd=tmp_path).stderr
    assert cli.json("check", tmp_path / "f.npz")["classes"] == {}
    pd.read_csv(tmp_path / "t.csv").rename(columns=str.title).to_csv(
        tmp_path / "T2.csv", index=False
    )
    assert "guesses" in cli.run("extract", "T2.csv", *extract[2:], cwd=tmp_path).stderr
    pd.read_csv(tmp_path / "t.csv").assign(mine=1).to_csv(tmp_path / "t.csv", index=False)
    assert "not replaced" in adapt("--target", "cuts.csv", status=2).stderr


def test_folders_of_sound_clips_give_only_labels_scores_and_units(adapt, tmp_path):
    write_clip(tmp_path / "target" / "1", noise(7))
    write_clip(tmp_path / "target" / "2", noise(8))
    adapt("--target", "target")
    assert list(pd.read_csv(tmp_path / "t.csv")) == [
        "clip",
        "label",
        "score_a",
        "score_b",
        "likely_units",
    ]
