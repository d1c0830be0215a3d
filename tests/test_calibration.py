"""Thresholds and probabilities, on scores whose distributions are known."""

import numpy as np
import pytest

from scd_ray.models.general.detectors import Measurements
from scd_ray.training.allpairs.calibration import platt_scaling
from scd_ray.training.general.calibration import fit_calibration, operating_point
from scd_ray.training.general.recalibration import recalibrated


def documents(count, random, level=0.0, spread=1.0, rise=0.0):
    """Single-author scores that rise with length, each kind on a scale of its own."""
    paragraphs = np.exp(random.uniform(np.log(2), np.log(300), count)).round()
    sizes = np.column_stack([paragraphs, paragraphs, 400 * paragraphs])
    standard = spread * random.normal(size=(count, 3)) + level + (0.5 + rise) * np.log(sizes[:, :1])
    scores = standard * [2, 1, 0.1]
    scores[sizes[:, 2] < 4000, 2] = -np.inf
    return Measurements(scores, sizes, [])


@pytest.fixture(scope="module")
def fitted():
    single = documents(30_000, np.random.default_rng(0))
    calibration = fit_calibration(single)
    scores = calibration.scores(single)
    return calibration, operating_point(scores, scores + 1, 0.05, 0.25)


def test_the_false_alarm_rate_holds_at_every_length(fitted):
    calibration, point = fitted
    fresh = documents(40_000, np.random.default_rng(1))
    scores = calibration.scores(fresh)
    for shortest, longest in ((2, 4), (5, 9), (10, 20), (21, 60), (61, 300)):
        band = (shortest <= fresh.sizes[:, 0]) & (fresh.sizes[:, 0] <= longest)
        assert (scores[band] > point.threshold).mean() == pytest.approx(0.05, abs=0.015)
    assert (scores > point.at(0.01).threshold).mean() == pytest.approx(0.01, abs=0.003)


@pytest.mark.parametrize(
    ("count", "genre"), [(30, (-2, 1, 0)), (30, (2, 1, 0)), (1000, (1, 1.5, 0.3))]
)
def test_it_holds_in_a_new_genre_after_adapting(fitted, count, genre):
    (calibration, point), random = fitted, np.random.default_rng(2)
    fresh = documents(4000, random, *genre)

    def false_alarms(own):
        return (own.scores(fresh) > point.threshold).mean()

    rates = [
        false_alarms(recalibrated(calibration, documents(count, random, *genre))) for _ in range(40)
    ]
    assert not 0.02 < false_alarms(calibration) < 0.08
    assert 0.02 < np.mean(rates) < 0.08


def test_a_heavy_tail_does_not_double_the_false_alarms(fitted):
    (calibration, point), random = fitted, np.random.default_rng(3)

    def skewed(count):
        usual = documents(count, random)
        usual.scores[:, 0] += random.exponential(2, count) ** 1.5
        return usual

    adapted = recalibrated(calibration, skewed(1000))
    assert (adapted.scores(skewed(4000)) > point.threshold).mean() < 0.07


def test_probabilities_come_true_at_the_assumed_share():
    random = np.random.default_rng(0)
    point = operating_point(random.normal(0, 1, 20_000), random.normal(2, 1, 30_000), 0.05, 0.25)
    # Halfway between the two means, the evidence is even and the probability is the share.
    assert point.probability(np.array(1.0)) == pytest.approx(0.25, abs=0.01)
    assert point.threshold == pytest.approx(1.645, abs=0.03)


def test_platt_scaling_recovers_a_known_curve():
    random = np.random.default_rng(0)
    logits = random.normal(size=50_000)
    labels = random.random(50_000) < 1 / (1 + np.exp(-(2 * logits - 1)))
    assert platt_scaling(logits, labels) == pytest.approx((2, -1), abs=0.05)
