"""Carry out one run of `review`, from the submissions to the pages."""

from scd_ray.documents.document import Breaks
from scd_ray.models.folder import SavedModel
from scd_ray.progress import Progress
from scd_ray.review.pages import check_output, write_pages
from scd_ray.review.review import review_class
from scd_ray.review.submissions import Submission, read_submissions
from scd_ray.storage import Folder


def run_review(
    address: str,
    references: list[str],
    breaks: Breaks,
    model: SavedModel,
    output: Folder,
    progress: Progress,
) -> tuple[list[str], dict[str, str]]:
    """Review the class at this address. Return a summary's lines, and each unread file's error."""
    check_output(output, [address, *references])
    submissions = read_submissions(address, output, breaks, progress)
    students = {submission.student for submission in submissions}
    earlier: list[Submission] = []
    for reference in references:
        earlier += read_submissions(reference, output, breaks, progress, students)
    lines = write_pages(review_class(submissions, earlier, model, progress), output, progress)
    return lines, {s.name: s.error for s in submissions if s.error}
