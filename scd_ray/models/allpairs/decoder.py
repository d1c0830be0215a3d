"""Turn the network's scores for a window into one consistent list of authors.

A partition gives each paragraph an author, numbered from 0 by first appearance. A beam search finds
the likely partitions, and the one that expects the most right labels and changes is chosen.
"""

import numpy as np

from scd_ray.arrays import Array, sigmoid
from scd_ray.compiled import compiled, inlined

_BEAM = 12  # partitions kept for each number of authors
_USUAL_AUTHORS = 4  # more are searched only up to one more than the best partition has
_DECISIVE = 1e4  # a logit that outweighs all the other pairs of a paragraph
_CHANGE_REWARD = 3  # for a right change, where a right label earns its weight


def decode(logits: Array, counts: Array, change_threshold: float, label_weights: Array) -> Array:
    """Return (windows, paragraphs) of authors, for windows that are taken to have several.

    `logits` is (windows, paragraphs, paragraphs), for the same author, and `counts` is
    (windows, counts), the probabilities of one author, two, and so on. Where the labels weigh
    nothing, each change is settled by its own two paragraphs, and only who returns is searched.
    """
    windows, length, _ = logits.shape
    searched = logits if label_weights.any() else _with_changes_settled(logits, change_threshold)
    partitions, scores = _search(searched)
    probabilities = _probabilities(scores, counts).reshape(windows, length * _BEAM)
    partitions = partitions.reshape(windows, length * _BEAM, length)

    change_rewards = _CHANGE_REWARD * (sigmoid(-np.diagonal(logits, 1, 1, 2)) - change_threshold)
    weights = label_weights[np.minimum(np.arange(length), len(label_weights) - 1)]
    label_rewards, gains = np.zeros(logits.shape), np.full(probabilities.shape, -np.inf)
    _expect_gains(partitions, probabilities, weights, change_rewards, label_rewards, gains)
    return np.asarray(partitions[np.arange(windows), gains.argmax(axis=1)])


def _with_changes_settled(logits: Array, change_threshold: float) -> Array:
    """Make the logits of neighbours so large that the search must follow them."""
    settled, before = logits.copy(), np.arange(logits.shape[1] - 1)
    margins = logits[:, before, before + 1] - np.log(1 / change_threshold - 1)
    settled[:, before, before + 1] = _DECISIVE * (np.sign(margins) + margins)
    return settled


def _search(logits: Array) -> tuple[Array, Array]:
    """Return the best partitions for each number of authors, and their scores.

    The partitions are (windows, numbers of authors, beam, paragraphs). A score is the tempered sum
    of the logits of the pairs that share an author, or minus infinity for an empty place in a beam.
    """
    windows, length, _ = logits.shape
    # The pairs of a long window repeat one another's evidence.
    tempered = logits * (1.5 / (length / 2) ** 0.7)
    partitions = np.zeros((windows, length, _BEAM, length), np.int8)
    scores = np.full((windows, length, _BEAM), -np.inf)
    scores[:, 0, 0] = 0
    for paragraph in range(1, length):
        longer, longer_scores = np.zeros_like(partitions), np.full_like(scores, -np.inf)
        _extend(tempered, paragraph, partitions, scores, np.empty(length), longer, longer_scores)
        partitions, scores = longer, longer_scores
        most_authors = np.maximum(_USUAL_AUTHORS, scores[:, :, 0].argmax(axis=1) + 2)
        scores[np.arange(length) >= most_authors[:, None]] = -np.inf
    return partitions, scores


@compiled
def _extend(
    logits: Array,
    paragraph: int,
    partitions: Array,
    scores: Array,
    totals: Array,
    longer: Array,
    longer_scores: Array,
) -> None:
    """Extend each partition by each possible author of one more paragraph, and keep the best."""
    for window in range(len(logits)):
        for last_author in range(paragraph):
            for rank in range(_BEAM):
                if scores[window, last_author, rank] == -np.inf:
                    break
                parent = partitions[window, last_author, rank]
                for author in range(last_author + 2):
                    totals[author] = scores[window, last_author, rank]
                for earlier in range(paragraph):
                    totals[parent[earlier]] += logits[window, earlier, paragraph]
                for author in range(last_author + 2):
                    beam = longer[window, max(last_author, author)]
                    beam_scores = longer_scores[window, max(last_author, author)]
                    if totals[author] > beam_scores[_BEAM - 1]:
                        place = _make_room(beam, beam_scores, totals[author], paragraph)
                        for earlier in range(paragraph):
                            beam[place, earlier] = parent[earlier]
                        beam[place, paragraph] = author
                        beam_scores[place] = totals[author]


@inlined
def _make_room(beam: Array, scores: Array, score: float, paragraph: int) -> int:
    """Move the partitions that score less down by one, and return the place that is left free."""
    place = _BEAM - 1
    while place > 0 and scores[place - 1] < score:
        if scores[place - 1] > -np.inf:
            scores[place] = scores[place - 1]
            for earlier in range(paragraph + 1):
                beam[place, earlier] = beam[place - 1, earlier]
        place -= 1
    return place


def _probabilities(scores: Array, counts: Array) -> Array:
    """Share out the probability by number of authors, then within each share by the scores."""
    probabilities = np.zeros(scores.shape)
    last = counts.shape[1] - 1  # stands for that many authors or more
    for count in range(1, min(last + 1, scores.shape[1])):
        members = slice(count, None if count == last else count + 1)
        best = scores[:, members].max(axis=(1, 2), keepdims=True)
        weights = np.exp(scores[:, members] - np.where(best > -np.inf, best, 0))
        weights /= np.maximum(weights.sum(axis=(1, 2), keepdims=True), 1)
        probabilities[:, members] = (counts[:, count, None, None] + 1e-12) * weights
    return np.asarray(probabilities / probabilities.sum(axis=(1, 2), keepdims=True))


@compiled
def _expect_gains(
    partitions: Array,
    probabilities: Array,
    label_weights: Array,
    change_rewards: Array,
    label_rewards: Array,
    gains: Array,
) -> None:
    """Compute what each possible partition expects to earn for its labels and its changes."""
    windows, count, length = partitions.shape
    for window in range(windows):
        for number in range(count):
            probability = probabilities[window, number]
            if probability > 0:
                for paragraph in range(length):
                    author = partitions[window, number, paragraph]
                    label_rewards[window, paragraph, author] += probability * label_weights[author]
        for number in range(count):
            if probabilities[window, number] > 0:
                authors, gain = partitions[window, number], 0.0
                for paragraph in range(1, length):
                    gain += label_rewards[window, paragraph, authors[paragraph]]
                    if authors[paragraph] != authors[paragraph - 1]:
                        gain += change_rewards[window, paragraph - 1]
                gains[window, number] = gain
