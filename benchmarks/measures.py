"""Rates and ROC AUCs, each with its 95% interval."""

from collections import defaultdict

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import f1_score, roc_auc_score


def rate(outcomes):
    """With Wilson's interval."""
    count, total = int(np.sum(outcomes)), len(outcomes)
    if not total:
        return "(none)"
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count / total:.1%} ({low:.0%}-{high:.0%}, {count}/{total})"


def auc(labels, scores):
    """With a bootstrap interval."""
    labels, scores, random = np.array(labels), np.array(scores), np.random.default_rng(0)
    classes = np.flatnonzero(labels), np.flatnonzero(~labels)
    draws = (np.concatenate([random.choice(c, len(c)) for c in classes]) for _ in range(300))
    low, high = np.quantile([roc_auc_score(labels[d], scores[d]) for d in draws], [0.025, 0.975])
    return f"{roc_auc_score(labels, scores):.3f} ({low:.2f}-{high:.2f})"


def flagged(model, texts):
    return np.array([analysis.verdict == "style-change" for analysis in model.analyze_many(texts)])


def detection(model, name, problems):
    analyses = list(model.analyze_many(problem.paragraphs for problem in problems))
    multi = np.array([problem.truth["multi-author"] for problem in problems], bool)
    flags = np.array([analysis.verdict == "style-change" for analysis in analyses])
    line = f"{name:28} false alarms {rate(flags[~multi])}  found {rate(flags[multi])}"
    if multi.any() and not multi.all():
        line += f"  AUC {auc(multi, [analysis.multi_author_probability for analysis in analyses])}"
        true, given = (np.concatenate([x.changes for x in side]) for side in (problems, analyses))
        line += f"  changes F1 {f1_score(true, given, average='macro'):.3f}"
    print(line, flush=True)


def by_genre(problems):
    genres = defaultdict(list)
    for problem in problems:
        genres[problem.truth.get("genre", "")].append(problem)
    return dict(sorted(genres.items()))
