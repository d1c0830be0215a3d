"""Error rates on books and long texts by held-out writers, beside Burrows' Delta.

python benchmarks/books.py [MODEL]
"""

import sys
from collections import defaultdict
from itertools import combinations

import numpy as np
from corpora import corpus, json_lines, problems, read_sources
from delta import Delta
from measures import auc, flagged, rate

import scd_ray


def words_in(paragraphs):
    return np.array([len(text.split()) for text in paragraphs])


def b_cubed(true, given):
    shared = np.zeros((max(true) + 1, max(given) + 1))
    np.add.at(shared, (true, given), 1)
    precision = (shared**2 / shared.sum(axis=0).clip(1)).sum() / len(true)
    recall = (shared**2 / shared.sum(axis=1, keepdims=True).clip(1)).sum() / len(true)
    return 2 * precision * recall / (precision + recall)


def placed(problem, analysis, tolerance=200):
    """Count the changes matched one to one within so many words, the true, and the given."""
    positions = np.cumsum(words_in(problem.paragraphs))[:-1]
    true, given = (list(positions[np.array(x.changes) == 1]) for x in (problem, analysis))
    matched, free = 0, list(given)
    for position in true:
        near = [other for other in free if abs(other - position) <= tolerance]
        if near:
            free.remove(near[0])
            matched += 1
    return matched, len(true), len(given)


def real_books(model, delta, books):
    analyses = list(model.analyze_many(book.paragraphs for book in books))
    multi = np.array([book.truth["multi-author"] for book in books], bool)
    flags = np.array([analysis.verdict == "style-change" for analysis in analyses])
    print(f"multi-author flagged {rate(flags[multi])}, single-author {rate(flags[~multi])}")
    print(f"AUC {auc(multi, [analysis.multi_author_probability for analysis in analyses])}")
    print(f"  Delta's {auc(multi, [delta.spread(book.paragraphs) for book in books])}")
    several = [(b, a) for b, a, is_multi in zip(books, analyses, multi, strict=True) if is_multi]
    scores = [b_cubed(book.authors, analysis.paragraph_authors) for book, analysis in several]
    matched, true, given = np.sum([placed(*pair) for pair in several], axis=0)
    margin = 1.96 * np.std(scores, ddof=1) / len(scores) ** 0.5
    print(f"B-cubed F1 of the authors {np.mean(scores):.3f} (give or take {margin:.2f})")
    print(f"changes within 200 words: F1 {2 * matched / (true + given):.3f}", end="")
    print(f" ({matched} of {true} true, and of {given} given)")


def passages(paragraphs, words):
    """Cut a text into passages of this many words, dropping the remainder."""
    numbers = np.cumsum(words_in(paragraphs)) // words
    return [[paragraphs[at] for at in np.flatnonzero(numbers == n)] for n in range(numbers[-1])]


def composed(model, texts):
    """`texts` are (kind of book, author, paragraphs) by held-out writers."""
    halves = [(kind, author, passages(text, 14_000)[:1]) for kind, author, text in texts]
    joined = defaultdict(list)
    for (kind, author, one), (other_kind, other_author, other) in combinations(halves, 2):
        if one and other and kind == other_kind:
            joined[author == other_author].append(one[0] + other[0])
    random = np.random.default_rng(0)
    two_writers = [joined[False][at] for at in random.permutation(len(joined[False]))[:200]]
    print(f"half one writer, half another: {rate(flagged(model, two_writers))}")
    print(f"two books by one writer: {rate(flagged(model, joined[True]))}")


def by_length(model, texts):
    for words in (1000, 3000, 10_000, 45_000):
        # A book a little short of the longest length is taken whole.
        cut = [passages(t, words)[:8] or [t] * int(words_in(t).sum() > 0.9 * words) for t in texts]
        chosen = [passage for parts in cut for passage in parts]
        print(f"single-author text of {words:,} words flagged {rate(flagged(model, chosen))}")


def short_passage_in_a_book(model, books, guests):
    random, found = np.random.default_rng(0), []
    for book in books:
        guest, at = guests[random.integers(len(guests))][:3], random.integers(1, len(book))
        authors = model.analyze(book[:at] + guest + book[at:]).paragraph_authors
        found.append(
            authors[at + 1] not in (authors[max(0, at - 20)], authors[min(at + 23, len(book))])
        )
    print(f"three paragraphs of another genre in a book, marked: {rate(found)}")


if __name__ == "__main__":
    model, books = scd_ray.load(*sys.argv[1:]), problems("books/validation")
    delta = Delta([text["paragraphs"] for text in json_lines(corpus("books/train.jsonl"))])
    real_books(model, delta, books)
    single = [book for book in books if not book.truth["multi-author"]]
    novels = [text for text in read_sources("validation") if text["genre"] == "fiction"]
    composed(
        model,
        [(book.truth["genre"], book.name, book.paragraphs) for book in single]
        + [("british fiction", text["author"], text["paragraphs"]) for text in novels],
    )
    texts = [book.paragraphs for book in single] + [text["paragraphs"] for text in novels]
    by_length(model, texts)
    others = [t["paragraphs"] for t in read_sources("validation") if t["genre"] == "opinion"]
    short_passage_in_a_book(
        model, [book.paragraphs for book in single], [t for t in others if t[2:]]
    )
