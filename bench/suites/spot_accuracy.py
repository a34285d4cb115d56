"""Spotting on real footage moved by measured flow, beside He's method. The figures are F1."""

import tempfile
from pathlib import Path

from bench.disturbances import DISTURBANCES
from bench.harness import cdmer
from bench.mediapipe_setup import models
from bench.peers import he
from bench.spotting_footage import (
    MAN,
    STRONG,
    WEAK,
    WEBCAM,
    about_face,
    encode,
    events,
    f1,
    frames,
    right_labels,
)

SECONDS = 60


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "footage.mp4")
        for rest in (WEBCAM, MAN):
            eyes = round(2 * rest.eye_distance), round(1.8 * rest.eye_distance)
            for seed, (peaks, goal) in enumerate([(STRONG, 0.92), (WEAK, 0.65), (None, 2)], 100):
                truths = events(rest, SECONDS, peaks, seed) if peaks else []
                encode(video, about_face(rest, frames(rest, SECONDS, truths)))
                found = cdmer("spot", video, "--models", models())["events"]
                both = (
                    [(e["onset"], e["offset"]) for e in found],
                    he.spot(video, eyes, rest.eye_distance),
                )
                if not peaks:
                    ours, peer = (len(spans) * 60 / SECONDS for spans in both)
                    print(f"| {rest.video} at rest, events a minute | {ours} | {peer} | | {goal} |")
                    continue
                ours, peer = (f1(spans, truths) for spans in both)
                work = f"{rest.video}, {len(truths)} events of {peaks[0]} to {peaks[1]}%"
                print(f"| {work} | {ours:.2f} | {peer:.2f} | | {goal} |")
                for database in ("casme2", "smic"):
                    right = right_labels(found, [it for it in truths if it.database == database])
                    print(
                        f"| right labels among its hits from {database} | {right:.0%} | | | 85% |"
                    )
        for name, (disturb, options) in DISTURBANCES.items():
            encode(video, about_face(WEBCAM, disturb(WEBCAM, frames(WEBCAM, 60, []))), *options)
            found = cdmer("spot", video, "--models", models())["events"]
            print(f"| at rest with {name}, events a minute | {len(found)} | | | 2 |", flush=True)
