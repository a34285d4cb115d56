"""`score`: the published counts, a plain version of the rules, and tables as people save them."""

import cdmer
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_fscore_support

PUBLISHED = {
    "casme-squared": ((21, 5014, 36), (109, 1414, 191), 0.0376),
    "samm-long": ((29, 1407, 130), (22, 334, 321), 0.0445),
}
SHEETS = {"casme-squared": "code_final.xlsx", "samm-long": "SAMM_LongVideos_V2_Release.xlsx"}


def counts(hits):
    return hits["tp"], hits["fp"], hits["fn"]


@pytest.fixture
def score(cli, tmp_path):
    def run(truth, found, *options, method=cli.json, **more):
        (tmp_path / "truth.csv").write_text(truth.replace(" ", "\n"))
        (tmp_path / "found.csv").write_text(found.replace(" ", "\n"))
        return method("score", "--truth", "truth.csv", "found.csv", *options, cwd=tmp_path, **more)

    return run


@pytest.mark.parametrize("from_sheet", [False, True])
@pytest.mark.parametrize("name", PUBLISHED)
def test_the_baseline_gets_its_published_counts(request, cli, data, name, from_sheet):
    if from_sheet:
        request.getfixturevalue("long_video_sheets")
    table, found = (data / "spotting" / f"{name}-{part}.csv" for part in ("truth", "mdmd"))
    truth = data / "annotations" / SHEETS[name] if from_sheet else table
    score = cli.json("score", "--truth", truth, found)
    overall = round(score["overall"]["f1"], 4)
    assert (counts(score["micro"]), counts(score["macro"]), overall) == PUBLISHED[name]
    assert score["strs"] is None
    assert cdmer.score(truth, found) == score


@pytest.mark.parametrize("seed", range(3))
def test_counts_and_strs_agree_with_a_plain_version(cli, tmp_path, seed):
    random = np.random.default_rng(seed)

    def intervals(name, count):
        onset = random.integers(1, 1500, count)
        columns = {"onset": onset, "offset": onset + random.integers(0, 20, count)}
        choices = {"video": list("ab"), "kind": ["micro", "macro"], "label": list("xyz")}
        table = pd.DataFrame(columns | {k: random.choice(v, count) for k, v in choices.items()})
        table.sort_values("onset", kind="stable").to_csv(tmp_path / name, index=False)
        return list(pd.read_csv(tmp_path / name).itertuples())

    def overlap(a, b):
        frames = [set(range(it.onset, it.offset + 1)) for it in (a, b)]
        return len(frames[0] & frames[1]) / len(frames[0] | frames[1])

    truths, found = intervals("truth.csv", 150), intervals("found.csv", 600)
    score = cli.json("score", "--truth", "truth.csv", "found.csv", cwd=tmp_path)
    for kind in ("macro", "micro"):
        ours, theirs = ([it for it in side if it.kind == kind] for side in (found, truths))
        best = [max(ours, key=lambda f: overlap(t, f) * (f.video == t.video)) for t in theirs]
        pairs = zip(theirs, best, strict=True)
        hits = [(t.label, f.label) for t, f in pairs if overlap(t, f) >= 0.5 and f.video == t.video]
        assert counts(score[kind]) == (len(hits), len(ours) - len(hits), len(theirs) - len(hits))
    p, r, *_ = precision_recall_fscore_support(
        *np.transpose(hits), average="macro", zero_division=0
    )
    assert score["strs"] == pytest.approx(score["micro"]["f1"] * 2 * p * r / (p + r))


@pytest.mark.parametrize(
    ("found", "options"),
    [
        ("video,kind,onset,offset v,micro,11,20 v,macro,101,160 w,macro,1,50", []),
        ("Video;Type;Start;End a/v.mp4;Micro;11;20 a/v.mp4;MaE;101;160 w.mp4;macro;1;50", []),
        ("video,onset,offset v,0.4s,0.76s v,0:04,6.36s w,0s,2s", ["--frame-rate", 25]),
    ],
)
def test_other_programs_tables_are_read(score, found, options):
    result = score("video,kind,onset,offset v,micro,11,30 v,macro,100,221", found, *options)
    assert (counts(result["micro"]), counts(result["macro"])) == ((1, 0, 0), (0, 2, 1))


def test_paths_from_windows_name_the_same_videos(score):
    rows = "video,kind,onset,offset s1{0}a.mp4,micro,1,9 s2{0}a.mp4,micro,21,29"
    assert counts(score(rows.format("/"), rows.format("\\"))["micro"]) == (2, 0, 0)


@pytest.mark.parametrize(
    ("row", "cause"), [("1.100,1200,Macro", "the onset is `1.100`"), ("5,9,Mac", "type is `mac`")]
)
def test_a_sheets_unreadable_row_is_pointed_out(cli, score, row, cause):
    sheet = f"Subject,Filename,Onset,Offset,Type 6,006_1_1,1,9,Micro 6,006_1_2,{row}"
    done = score(sheet, "video,kind,onset,offset 006_1,micro,1,9", method=cli.run)
    assert "line 3" in done.stderr and cause in done.stderr


def test_finding_nothing_scores_zero(score):
    result = score("video,kind,onset,offset v,micro,1,9", "video,kind,onset,offset")
    assert result["overall"] == {"tp": 0, "fp": 0, "fn": 1, "f1": 0}


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        ("video,kind,onset,offset other,micro,1,9", "name them alike"),
        ("video,kind,onset,offset a/v.mp4,micro,1,9 b/v.mp4,micro,1,9", "unclear"),
        ("video,kind,onset,offset v,micro,9,1", "line 2: the offset, 1, is before"),
        ("video,kind,onset,offset v,blink,1,9", "micro or macro"),
        ("video,kind,onset,offset v,micro,1.5,2.5", "1.5s"),
        ("video,onset,offset v,1,9", "--frame-rate"),
        ("video,kind,onset,offset v,micro,1s,2s", "--frame-rate"),
        ('video,kind,onset,offset v,micro,"1,000","2,000"', "the onset is `1,000`"),
        ("video,kind,onset,offset v,micro,1,9 Total,,1,9", "line 3: it adds up"),
        ("a,b 1,2", "lacks the columns"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(cli, score, found, cause):
    assert cause in score("video,kind,onset,offset v,micro,1,9", found, method=cli.error)
