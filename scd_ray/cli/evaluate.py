from typing import Annotated

from typer import Exit, Option

from scd_ray.cli.console import say

_FAULTS_SHOWN = 50


def evaluate(
    solutions: Annotated[str, Option("--predictions", "-p", help="The folder of solution files.")],
    truth: Annotated[str, Option("--truth", "-t", help="The folder of truth files.")],
    output: Annotated[
        str | None, Option("--output", "-o", help="A folder for PAN's result file.")
    ] = None,
    edition: Annotated[
        int | None, Option(help="Whose rules, 2020 to 2026; told from the truth by default.")
    ] = None,
) -> None:
    """Score solutions by PAN's official measures."""
    from scd_ray.pan import evaluation
    from scd_ray.storage import folder_at

    result = evaluation.evaluate(folder_at(solutions), folder_at(truth), edition)
    if result.faults:
        for fault in result.faults[:_FAULTS_SHOWN]:
            say(fault)
        say(
            f"scd-ray: nothing was scored, since {len(result.faults):,} solutions are missing or "
            f"wrong"
        )
        raise Exit(1)
    print(
        f"{'':32}{'Documents':>10}{'Macro F1':>10}{'95% interval':>16}"
        f"{'Precision':>11}{'Recall':>8}{'Accuracy':>10}"
    )
    for level, task, documents, (f1, precision, recall, accuracy), (low, high) in result.lines:
        name = f"{level} {task}".strip()
        print(
            f"{name:32}{documents:10,}{f1:10.3f}{low:10.3f}-{high:.3f}"
            f"{precision:11.3f}{recall:8.3f}{accuracy:10.3f}"
        )
    print()
    for key, value in result.official.items():
        print(f"{key}: {value}")
    if output:
        folder_at(output).write(result.edition.result_file, result.result_file())
