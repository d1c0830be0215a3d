"""Judge a class's submissions: adapt to the class, score, and set against earlier work."""

from collections import defaultdict
from dataclasses import dataclass

from scd_ray.models.analysis import Analysis, Verification
from scd_ray.models.folder import SavedModel
from scd_ray.models.general.model import GeneralModel, start_general
from scd_ray.models.general.verification import Reference, corpus_mean
from scd_ray.models.selection import Selection
from scd_ray.progress import Progress
from scd_ray.review.shared import Place, shared_paragraphs
from scd_ray.review.students import Student
from scd_ray.review.submissions import Submission
from scd_ray.training.general.adaptation import FEWEST_DOCUMENTS, TooFewDocumentsError, adapt
from scd_ray.training.general.sources import Source

_MOST_NAMES_LISTED = 10


@dataclass(frozen=True)
class Review:
    """Everything that was found about a class's submissions."""

    submissions: list[Submission]
    # These two are keyed by a submission's index, and lack those that were not read.
    analyses: dict[int, Analysis]
    verifications: dict[int, Verification]
    shared: list[list[Place]]  # for each shared paragraph, where it appears
    model: GeneralModel
    remarks: list[str]  # on the class as a whole


def review_class(
    submissions: list[Submission], earlier: list[Submission], saved: SavedModel, progress: Progress
) -> Review:
    """Analyse each submission, and compare it with the others and its student's earlier work."""
    model = start_general(saved, "review")
    documents = {number: s.document for number, s in enumerate(submissions) if s.document}
    selections = {number: model.select(document) for number, document in documents.items()}
    students = [submission.student for submission in submissions]
    # Before adapting, which would take a paragraph that many copied for part of the assignment.
    shared = shared_paragraphs(selections, students)

    if saved.manifest.recipe == "adapt":
        remarks = [f"The model {saved.name} was used as it is, being adapted already."]
    elif adapted := _adapt_to_class(saved, selections, students, progress):
        model = adapted
        remarks = ["The threshold was set to suit this class, taking most essays to be honest."]
    else:
        remarks = [f"With under {FEWEST_DOCUMENTS} documents, the threshold is the general one."]

    progress("Scoring")
    analyses = dict(zip(documents, model.analyze_many(documents.values()), strict=True))
    verifications: dict[int, Verification] = {}
    if earlier:
        references, unmatched = _references_by_student(earlier, set(students), model)
        comparer = model.comparer(corpus_mean(model.extractor, references.values()))
        for number, document in documents.items():
            own_references = references.get(students[number], [])
            verifications[number] = comparer.verify(model.select(document), own_references)
        if unmatched:
            remarks.append(_unmatched_remark(unmatched))
    return Review(submissions, analyses, verifications, shared, model, remarks)


def _adapt_to_class(
    saved: SavedModel, selections: dict[int, Selection], students: list[Student], progress: Progress
) -> GeneralModel | None:
    """Return the model adapted to the class's documents, or None if they are too few."""
    sources = [
        Source("", repr(students[number]), selection.prose)
        for number, selection in selections.items()
        if selection.is_comparable
    ]
    try:
        adapted = adapt(saved, sources, progress=progress)
    except TooFewDocumentsError:
        return None
    return GeneralModel(adapted.manifest, adapted.files)


def _references_by_student(
    earlier: list[Submission], students: set[Student], model: GeneralModel
) -> tuple[dict[Student, list[Reference]], list[str]]:
    """Return each student's earlier work, and the names of the files that fit no one student."""
    by_key = defaultdict(set)
    for student in students:
        for key in (*student.spellings, student.identifier):
            by_key[key].add(student)
    references: dict[Student, list[Reference]] = defaultdict(list)
    unmatched = []
    for work in earlier:
        keys = filter(None, (*work.student.spellings, work.student.identifier))
        candidates = {student for key in keys for student in by_key[key]}
        matches = [student for student in candidates if student.may_be(work.student)]
        if len(matches) != 1:
            unmatched.append(work.name)
        elif work.document:
            references[matches[0]].append(Reference.of(work.title, model.select(work.document)))
        else:
            references[matches[0]].append(Reference.unread(work.title, work.error or ""))
    return references, unmatched


def _unmatched_remark(names: list[str]) -> str:
    listed = ", ".join(names[:_MOST_NAMES_LISTED])
    if len(names) > _MOST_NAMES_LISTED:
        listed += ", and more"
    return (
        f"{len(names):,} files of earlier work were not used, since their names fit no student "
        f"or more than one: {listed}."
    )
