"""Options that several commands share."""

from typing import Annotated

from typer import Argument, Option

from scd_ray.documents.document import Breaks

Model = Annotated[
    str, Option("--model", "-m", help="A shipped model (general, pan21) or a model's folder.")
]
FalseAlarmRate = Annotated[
    float | None,
    Option(help="The share of single-author documents that may be flagged; 0.05 for general."),
]
Paragraphs = Annotated[Breaks, Option(help="What ends a paragraph in plain text.")]
Workers = Annotated[int | None, Option(min=1, help="Run on Ray, with this many one-core workers.")]
Address = Annotated[
    str | None, Option(help="Run on this Ray cluster: auto, or the head's host:port.")
]
Documents = Annotated[
    list[str],
    Option(
        "--input",
        "-i",
        help="A folder of documents, one file, a table, or a glob in quotes. May be repeated.",
    ),
]
IdColumn = Annotated[
    str | None, Option(help="A table's column of ids: by default id, or else the rows' numbers.")
]
TextColumn = Annotated[str, Option(help="A table's column of texts, such as text or post.body.")]
AuthorColumn = Annotated[str, Option(help="A table's column of authors.")]
KeepColumns = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="Columns or partition keys to carry along into the results."),
]
RetryFailed = Annotated[bool, Option("--retry-failed", help="Try unchanged failures again.")]
Rescore = Annotated[bool, Option("--rescore", help="Score everything again, changed or not.")]
MaxFailures = Annotated[
    float | None,
    Option(
        min=0,
        max=1,
        help="Exit with 1 only if more than this share of the documents failed, such as 0.01. "
        "By default, any new failure does.",
    ),
]
InputMoved = Annotated[
    bool, Option("--input-moved", help="The output's corpus is now at this input.")
]
Recipe = Annotated[
    str,
    Argument(
        help="A built-in recipe (general, pan21 to pan25, deibel, deibel-features, "
        "deibel-embeddings, nath-lstm, nath-gru) or a TOML file."
    ),
]
Problems = Annotated[
    list[str],
    Option(
        "--input",
        "-i",
        help="A folder of problems with their truth, or of sources. May be repeated.",
    ),
]
Pretrain = Annotated[
    list[str] | None,
    Option(help="A folder of other problems to learn from first. May be repeated."),
]
NewModel = Annotated[str, Option("--output", "-o", help="The folder for the model.")]
Seed = Annotated[int | None, Option(min=0, help="The same seed and data give the same model.")]
Vectors = Annotated[
    str | None,
    Option(
        help="Pretrained vectors for the papers' recipes: fastText .bin or .vec, or GloVe text."
    ),
]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Change a setting of the recipe. May be repeated."),
]
Force = Annotated[
    bool,
    Option("--force", help="Write into a folder that is not empty, replacing any model there."),
]


def names_in(lists: list[str] | None) -> tuple[str, ...]:
    """Gather the names of an option that may be repeated, or hold several between commas."""
    names = (name.strip() for listed in lists or () for name in listed.split(","))
    return tuple(dict.fromkeys(filter(None, names)))
