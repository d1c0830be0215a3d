"""What each part of `pan21` contributes, on a fifth of the training problems and at 15 epochs."""

from corpora import corpus

from scd_ray.progress import silent
from scd_ray.storage import folder_at
from scd_ray.training.recipe import read_recipe
from scd_ray.training.train import prepare

BASE = read_recipe("pan21").with_settings({"epochs": 15, "development_share": 0.2})
VARIANTS = ({}, {"blocks": 1}, {"reads_topic": False}, {"remix": 0}, {"recomposed": 0})

if __name__ == "__main__":
    [experiment] = prepare(BASE, {"": [folder_at(corpus("pan21/train"))]}, [], silent).values()
    for changes in VARIANTS:
        training = experiment.start(BASE.with_settings(changes))
        *_, mean = training.epochs()
        print(f"{changes}: {training.finish()[0].scores_in_words()}; mean {mean:.3f}", flush=True)
