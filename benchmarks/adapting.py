"""`adapt` on school essays: as they are, and with a tenth of the corpus really multi-author."""

import shutil
import tempfile
from pathlib import Path

from corpora import corpus, problems, run
from real_documents import detection, flagged

import scd_ray

if __name__ == "__main__":
    validation, essays = problems("essays/validation"), corpus("essays/unlabelled")
    originals = sorted(essays.glob("*.txt"))
    with tempfile.TemporaryDirectory() as folder:
        clean, mixed, impure = (Path(folder, name) for name in ("clean", "mixed", "impure"))
        print(f"adapt took {run('adapt', '-i', essays, '-o', clean):.0f} s")
        model = scd_ray.load(clean)
        detection(model, "adapted", validation)
        print(
            f"its own documents flagged: {flagged(model, map(scd_ray.read, originals)).mean():.1%}"
        )

        # Some multi-author problems go in, unlabelled, and the rest stay unseen.
        multi = [problem for problem in validation if problem.truth["multi-author"]]
        planted = multi[: len(originals) // 9]
        shutil.copytree(essays, mixed)
        for number, problem in enumerate(planted):
            (mixed / f"planted-{number}.txt").write_text("\n\n".join(problem.paragraphs))
        run("adapt", "-i", mixed, "-o", impure)
        texts = [problem.paragraphs for problem in planted]
        print(
            f"the planted documents, found by the clean model: {flagged(model, texts).mean():.1%}"
        )
        model = scd_ray.load(impure)
        detection(
            model, "adapted on the impure corpus", [p for p in validation if p not in planted]
        )
        print(
            f"its own single-author documents flagged: "
            f"{flagged(model, map(scd_ray.read, originals)).mean():.1%}"
        )
        print(f"its own multi-author documents found: {flagged(model, texts).mean():.1%}")
        print(
            f"estimated multi-author share: "
            f"{model.manifest.training_data['estimated_multi_author_share']:.1%}"
        )
