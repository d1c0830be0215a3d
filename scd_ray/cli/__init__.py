"""The `scd-ray` command. Each subcommand imports its work late, so that `--help` is quick."""

import io
import os
import signal
import sys
from typing import Annotated

import typer

import scd_ray
from scd_ray.cli import adapt, evaluate, explain, overview, predict, review, train, tune, verify
from scd_ray.cli.console import say
from scd_ray.errors import DocumentError, ScdError, UsageError

_DOCUMENT_FAILED, _WRONG_CALL, _BROKE_OFF = 1, 2, 3  # exit statuses
_INTERRUPTED = (130, signal.SIGTERM)  # as Typer and Ray exit

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    review.review,
    predict.predict,
    explain.explain,
    verify.verify,
    overview.overview,
    evaluate.evaluate,
    train.train,
    tune.tune,
    adapt.adapt,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"scd-ray {scd_ray.__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find whether a document has several authors, where they change, and who wrote what.

    Any input, output or model may be a local path or an s3:// address. Exit status: 0 done,
    1 some documents failed, 2 a wrong call, 3 the run broke off.
    """


def main() -> None:
    """Run the command line, and turn each expected failure into one line and an exit status."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that is not UTF-8
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except SystemExit as stop:
        if stop.code in _INTERRUPTED:
            _fail(
                "stopped; predict and tune go on from their finished work when run again",
                _BROKE_OFF,
            )
        raise
    except UsageError as error:
        _fail(str(error), _WRONG_CALL)
    except DocumentError as error:
        _fail(str(error), _DOCUMENT_FAILED)
    except (ScdError, OSError) as error:
        _fail(str(error), _BROKE_OFF)
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(_BROKE_OFF)


def _fail(message: str, status: int) -> None:
    say(f"scd-ray: {message}")
    sys.exit(status)
