"""The `evaluate` command."""

from typing import Annotated

from typer import Exit, Option

from scd_ray.cli.console import say, show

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
    from scd_ray.report.scores import format_evaluation
    from scd_ray.storage import folder_at

    result = evaluation.evaluate(folder_at(solutions), folder_at(truth), edition)
    if result.faults:
        for fault in result.faults[:_FAULTS_SHOWN]:
            say(fault)
        count = len(result.faults)
        say(f"scd-ray: nothing was scored, since {count:,} solutions are missing or wrong")
        raise Exit(1)
    show(*format_evaluation(result))
    if output:
        folder_at(output).write(result.edition.result_file, result.result_file())
