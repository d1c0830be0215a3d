"""What earlier releases stored still opens. `stored/model-1` was trained on made-up text."""

import json
import random
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from support import paragraph

import scd_ray
from scd_ray.arrays import unpack_weights
from scd_ray.errors import UsageError
from scd_ray.features.ngrams import hash_ngrams
from scd_ray.models.allpairs.inputs import network_inputs
from scd_ray.models.folder import read_model
from scd_ray.storage import folder_at
from scd_ray.training import trials
from scd_ray.training.recipe import chosen_recipe, read_recipe
from scd_ray.training.settings import AllPairsSettings

MODEL = Path(__file__).with_name("stored") / "model-1"
rng = random.Random(1)
TEXT = [paragraph(author, rng) for author in (500, 500, 500, 501, 501)]


def test_a_model_of_format_1_answers_as_it_did():
    analysis = scd_ray.load(MODEL).analyze(TEXT)
    assert analysis.paragraph_authors == [1, 1, 1, 2, 2]
    assert analysis.multi_author_probability == pytest.approx(0.9992, abs=1e-4)
    assert analysis.change_probabilities == pytest.approx([0, 0, 0.9968, 0], abs=1e-4)


def test_a_model_of_format_1_can_be_trained_on():
    from scd_ray.training.allpairs.fitting import Fitter

    saved = read_model(MODEL)
    model, weights = saved.start(), unpack_weights(saved.files["weights.npz"])
    fitter = Fitter(AllPairsSettings(**saved.manifest.settings), model.vocabulary, weights)
    features = model.vocabulary.describe(hash_ngrams(TEXT))
    inputs = network_inputs(model.vocabulary, features, np.array([[0, 1, 2, 3, 4]] * 2))
    assert np.allclose(fitter.forward(inputs)[0], model.forward(inputs)[0], atol=1e-4)


def test_a_search_of_format_1_goes_on_with_its_own_settings(problems, tmp_path):
    inputs, output, recipe = [folder_at(problems)], folder_at(tmp_path), read_recipe("pan21")
    trials.begin(recipe, inputs, output)
    # The recipe pan21 as it was, and the names that there were then.
    then = read_model(MODEL).manifest.settings | {
        **{"epochs": 50, "dropout": 0.4, "weight_decay": 0.6, "development_share": 0.05},
        **{"width": 48, "blocks": 3, "projection": 128, "window": 24},
        **{"real_documents": False, "problems_per_epoch": 10_000},
    }
    stored = json.loads(output.read("trials/search.json")) | {"format": 1, "settings": then}
    output.write("trials/search.json", json.dumps(stored).encode())
    resumed = trials.resumed(recipe, inputs, output).settings
    assert asdict(resumed) == then | dict.fromkeys(
        ("tells", "muon", "recomposed", "pretraining_epochs"), 0
    )
    for change in ("seed=7", "epochs=9"):
        with pytest.raises(UsageError, match="other settings"):
            trials.resumed(chosen_recipe("pan21", [change], None, None), inputs, output)
