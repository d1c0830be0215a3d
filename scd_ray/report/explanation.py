"""Look closely at one document, and at its writer's earlier work if any is given."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import PurePath

from scd_ray.documents.document import Breaks, Document
from scd_ray.documents.formats import read
from scd_ray.errors import DocumentError
from scd_ray.models.analysis import Analysis, Verification
from scd_ray.models.model import Model
from scd_ray.report.terminal import format_analysis
from scd_ray.storage import file_at


@dataclass(frozen=True)
class Explanation:
    """What a model says of one file, in the forms that `explain` can show."""

    file: str
    document: Document
    model: Model
    analysis: Analysis
    verification: Verification | None

    @classmethod
    def of(
        cls, file: str, references: Sequence[str], breaks: Breaks, model: Model
    ) -> "Explanation":
        """Read the file and analyse it, and verify it against the references if there are any."""
        document = _read(file, breaks)
        earlier_work = {reference: _read(reference, breaks) for reference in references}
        verification = model.verify(document, earlier_work) if earlier_work else None
        return cls(file, document, model, model.analyze(document), verification)

    def as_text(self) -> str:
        """Lay out the verdict and the paragraphs for a terminal."""
        return format_analysis(self.analysis, self.model.manifest, self.verification)

    def as_json(self) -> str:
        """Return the fields of the analysis, and the verification, as one JSON object."""
        verification = {"verification": asdict(self.verification)} if self.verification else {}
        return json.dumps(vars(self.analysis) | verification)

    def save_html(self, address: str) -> None:
        """Write the report as one page."""
        from scd_ray.report.document_page import DocumentContext, document_page
        from scd_ray.report.pages import save_page

        context = DocumentContext(
            PurePath(self.file).name,
            recorded_author=self.document.recorded_author,
            verification=self.verification,
        )
        save_page(*file_at(address), document_page(context, self.analysis, self.model))


def _read(file: str, breaks: Breaks) -> Document:
    try:
        return read(file, breaks)
    except DocumentError as error:
        raise DocumentError(f"{file}: {error}") from error
