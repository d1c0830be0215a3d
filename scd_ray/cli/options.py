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
    str,
    Option(
        "--input", "-i", help="A folder of documents, one file, or a Parquet or JSON Lines table."
    ),
]
IdColumn = Annotated[str, Option(help="A table's column of ids.")]
TextColumn = Annotated[str, Option(help="A table's column of texts.")]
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
