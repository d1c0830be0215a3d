"""Judge a class's submissions: adapt to the class, score, and set against earlier work."""

from collections import defaultdict
from dataclasses import dataclass

from scd_ray.models.analysis import Analysis, Verification
from scd_ray.models.folder import SavedModel
from scd_ray.models.general.model import GeneralModel, start_general
from scd_ray.models.general.verification import Reference, corpus_mean
from scd_ray.progress import Progress
from scd_ray.review.shared import Place, shared_paragraphs
from scd_ray.review.students import Student
from scd_ray.review.submissions import Submission
from scd_ray.training.general.adaptation import FEWEST_DOCUMENTS, TooFewDocumentsError, adapt
from scd_ray.training.general.sources import Source


@dataclass(frozen=True)
class Review:
    submissions: list[Submission]
    # Each of these is by the number of a submission that was read.
    analyses: dict[int, Analysis]
    verifications: dict[int, Verification]
    shared: list[list[Place]]
    model: GeneralModel
    remarks: list[str]


def review_class(
    submissions: list[Submission], earlier: list[Submission], saved: SavedModel, progress: Progress
) -> Review:
    model = start_general(saved, "review")
    documents = {number: s.document for number, s in enumerate(submissions) if s.document}
    selections = {number: model.select(document) for number, document in documents.items()}
    # Before adapting, which would take a paragraph that many copied for part of the assignment.
    shared = shared_paragraphs((n, submissions[n].student, own) for n, own in selections.items())

    remark = f"The model {saved.name} was used as it is, being adapted already."
    if saved.manifest.recipe != "adapt":
        usable = {number: own for number, own in selections.items() if own.is_comparable}
        sources = [Source("", repr(submissions[n].student), own.prose) for n, own in usable.items()]
        try:
            adapted = adapt(saved, sources, progress=progress)
            model = GeneralModel(adapted.manifest, adapted.files)
            remark = "The threshold was set to suit this class, taking most essays to be honest."
        except TooFewDocumentsError:
            remark = f"With under {FEWEST_DOCUMENTS} documents, the threshold is the general one."

    progress("Scoring")
    analyses = dict(zip(documents, model.analyze_many(documents.values()), strict=True))
    verifications, remarks = _verify(submissions, earlier, model) if earlier else ({}, [])
    return Review(submissions, analyses, verifications, shared, model, [remark, *remarks])


def _verify(
    submissions: list[Submission], earlier: list[Submission], model: GeneralModel
) -> tuple[dict[int, Verification], list[str]]:
    """Earlier work counts only if its name fits exactly one student of the class."""
    students = {submission.student for submission in submissions}
    by_spelling = defaultdict(set)
    for student in students:
        for key in (*student.spellings, student.identifier):
            by_spelling[key].add(student)
    references: dict[Student, list[Reference]] = defaultdict(list)
    unmatched = []
    for work in earlier:
        keys = filter(None, (*work.student.spellings, work.student.identifier))
        fitting = {
            student for key in keys for student in by_spelling[key] if student.may_be(work.student)
        }
        if len(fitting) != 1:
            unmatched.append(work.name)
        elif work.document:
            references[fitting.pop()].append(Reference.of(work.title, model.select(work.document)))
        else:
            references[fitting.pop()].append(Reference.unread(work.title, work.error or ""))
    comparer = model.comparer(corpus_mean(model.extractor, references.values()))
    verifications = {
        number: comparer.verify(model.select(s.document), references[s.student])
        for number, s in enumerate(submissions)
        if s.document
    }
    remark = (
        f"{len(unmatched):,} files of earlier work were not used, since their names fit no student "
        f"or more than one: {', '.join(unmatched[:10])}{', and more' * (len(unmatched) > 10)}."
    )
    return verifications, [remark] * bool(unmatched)
