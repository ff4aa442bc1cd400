import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from blobs import scenery, training_images, with_ring
from PIL import Image

from pyqboost.cli import main

MODEL = Path(__file__).parents[1] / "fixtures/detector-2.json"


@pytest.fixture
def scene(run):
    Image.fromarray(with_ring(scenery(np.random.default_rng(5), (100, 140)), 30, 70)).save("=a.png")


def test_training_on_folders(run, scene, capsys):
    for folder, images in zip(("yes", "no"), training_images(), strict=True):
        Path(folder).mkdir()
        for number, image in enumerate(images):
            Image.fromarray(image).save(f"{folder}/{number}.png")
    Path("yes/notes.txt").write_text("rings")
    assert main(["train-detector", "yes", "no", "-o", "m.json", "--max-stages", "4"]) == 0
    printed, remarks = capsys.readouterr()
    assert "skipped: yes/notes.txt" in remarks and not Path("m.json.checkpoint").exists()
    assert run("show m.json").strip() in printed
    box = json.loads(run("detect m.json =a.png --json --min-scale 1 --max-scale 1"))[0]
    assert (box["row"], box["col"]) == pytest.approx((30, 70), abs=2)
    assert "not a folder" in run("train-detector yes nowhere -o m.json", fails=True)


def test_bad_images_do_not_stop_the_others(run, scene, capsys):
    Path("cut.png").write_bytes(Path("=a.png").read_bytes()[:900])
    Path("huge.pgm").write_bytes(b"P5 10000 10000 255 ")
    Image.new("L", (5, 5)).save("tiny.png")
    images = ["cut.png", "huge.pgm", "gone.png", "tiny.png", "=a.png"]
    assert main(["detect", str(MODEL), *images, "--draw", "out"]) == 1
    printed, errors = capsys.readouterr()
    assert all(cause in errors for cause in ("cut.png", "80,000,000 pixels", "gone.png", "3 of 5"))
    assert {row["image"] for row in csv.DictReader(io.StringIO(printed))} == {"'=a.png"}
    assert (np.asarray(Image.open("out/=a.boxes.png")) == [0, 255, 0]).all(axis=2).any()
