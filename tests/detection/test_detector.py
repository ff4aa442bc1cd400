import json
import pickle
from pathlib import Path

import dimod
import numpy as np
import pytest
from blobs import SIDE, scenery, training_images, with_ring
from PIL import Image
from sklearn.base import clone

from pyqboost import CascadeDetector, load
from pyqboost.detection.images import as_grey
from pyqboost.samplers import SolverError

SCENE = with_ring(scenery(np.random.default_rng(5), (100, 140)), 30, 70)


def finds(detector, image, top, left, scale=1):
    row, column, height, width, _ = detector.detect(image)[0]
    centre = np.array([row + height / 2, column + width / 2]) - SIDE * scale / 2
    return np.abs(centre - [top, left]).max() < 3 * scale and 0.75 < height / scale / SIDE < 1.3


@pytest.mark.parametrize(
    ("top", "left", "scale"), [(30, 70, 1), (10, 20, 2.2), (50, 9, 0.85), (40, -4, 1), (79, 60, 1)]
)
def test_objects_are_found_at_any_scale_and_at_the_border(detector, top, left, scale):
    image = with_ring(scenery(np.random.default_rng(7), (100, 140)), top, left, scale)
    assert finds(detector, image, top, left, scale)


def test_each_object_gets_one_box(detector):
    boxes = detector.detect(with_ring(SCENE, 60, 10), 1, 1)
    assert np.abs(np.sort(boxes[:, :2], axis=0) - [[30, 10], [60, 70]]).max() <= 2
    assert boxes[0, 4] >= boxes[1, 4] >= 0


def test_threads_and_instruction_sets_change_nothing(detector, isa):
    other = clone(detector).set_params(n_jobs=2, max_stages=2).fit(*training_images())
    assert other.cascade_ == detector.truncated(2).cascade_
    assert (other.detect(SCENE) == detector.truncated(2).detect(SCENE)).all()


@pytest.mark.parametrize(
    "settings", [{"algorithm": "paper"}, {"algorithm": "greedy"}, {"solver": "anneal"}]
)
def test_other_algorithms_and_solvers(settings):
    detector = CascadeDetector(max_learners=9, random_state=0, **settings).fit(*training_images())
    assert detector.n_learners_ <= 9 and finds(detector, SCENE, 30, 70)


def test_running_out_of_negatives_ends_training(monkeypatch):
    monkeypatch.setattr("pyqboost.detection.examples._POSITIVE_SHARES", (0,))
    monkeypatch.setattr("pyqboost.detection.examples._SCENES", 120)
    detector = CascadeDetector(random_state=0).fit(training_images()[0], [np.zeros((30, 30))])
    assert len(detector.history_) == 1


class Breaking(dimod.Sampler):
    parameters = properties = None

    def __init__(self, checkpoint=None):
        self.parameters, self.properties, self.checkpoint = {}, {}, checkpoint

    def sample(self, bqm):
        if (
            self.checkpoint
            and json.loads(self.checkpoint.read_text())["model"]["cascade"]["stages"]
        ):
            raise OSError("the line is down")
        return dimod.SampleSet.from_samples_bqm(dict.fromkeys(bqm.variables, 1), bqm)


def test_training_resumes_from_its_checkpoint(tmp_path):
    path, images = tmp_path / "checkpoint", training_images()
    detector = CascadeDetector(max_stages=2, solver=Breaking(path), checkpoint=path, random_state=0)
    with pytest.raises(SolverError, match="line is down") as caught:
        detector.fit(*images)
    assert caught.value.model.cascade_ == load(path).cascade_
    whole = CascadeDetector(max_stages=2, solver=Breaking(), random_state=0).fit(*images)
    assert detector.set_params(solver=Breaking()).fit(*images).cascade_ == whole.cascade_
    with pytest.raises(ValueError, match="other images or settings"):
        detector.fit(images[0][1:], images[1])


def test_saving_and_pickling(detector, tmp_path):
    detector.save(tmp_path / "model")
    for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(detector))):
        assert copy.get_params() == detector.get_params() and copy.history_ == detector.history_
        assert (copy.detect(SCENE) == detector.detect(SCENE)).all()


def test_a_rectangle_outside_the_window_is_refused(detector, tmp_path):
    detector.save(path := tmp_path / "model")
    document = json.loads(path.read_text())
    document["model"]["cascade"]["stages"][0]["rectangles"][0][0] = 1000
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=r"damaged.*rectangle"):
        load(path)


def test_format_2_still_opens():
    assert finds(load(Path(__file__).parents[1] / "fixtures/detector-2.json"), SCENE, 30, 70)


def test_every_kind_of_image_gives_the_same_grey(tmp_path):
    plain = Image.fromarray(SCENE)
    turned, exif = plain.transpose(Image.Transpose.ROTATE_90), Image.Exif()
    exif[0x0112] = 6
    turned.save(tmp_path / "turned.png", exif=exif)
    Image.fromarray(SCENE.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    modes = [plain.convert(mode) for mode in ("RGB", "RGBA", "LA", "P", "CMYK", "F", "I")]
    for image in (*tmp_path.iterdir(), *modes, SCENE / 255, np.dstack([SCENE] * 3)):
        assert as_grey(image) == pytest.approx(SCENE, abs=0.01)


def test_an_image_smaller_than_the_window_has_no_boxes(detector):
    assert detector.detect(SCENE[:20]).shape == detector.detect(SCENE[:1, :1]).shape == (0, 5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.full((40, 40), np.nan),), "NaN"),
        ((np.zeros((3, 40, 40)),), "channels last"),
        ((np.broadcast_to(0, (10**5, 10**5)),), "80,000,000 pixels"),
        ((SCENE, 2, 1), "min_scale"),
        ((SCENE, 0), "min_scale"),
    ],
)
def test_bad_searches(detector, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        detector.detect(*arguments)


def test_bad_training_images():
    positives, negatives = training_images()
    with pytest.raises(ValueError, match="2 positives"):
        CascadeDetector().fit(positives[:2], negatives)
    with pytest.raises(ValueError, match=r"negatives\[1\]"):
        CascadeDetector().fit(positives, [negatives[0], [1, 2]])
    with pytest.raises(ValueError, match="no rectangle"):
        CascadeDetector().fit([np.zeros((16, 16))] * 5, [np.zeros((16, 16))])
