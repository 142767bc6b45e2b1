"""The commands that run notebooks: lab and demo."""

import warnings
from typing import Annotated

import typer

import szgen_lab as lab
from szgen_lab.cli import options as o

commands = typer.Typer()
Folder = Annotated[str, typer.Option("--notebooks", help="The folder for your copies of the notebooks.")]


@commands.command("lab", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def serve(context: typer.Context, folder: Folder = "szgen-notebooks", store: o.Store = None) -> None:
    """Open the lab in JupyterLab.

    Other options, such as --no-browser, --port and --ip, go to Jupyter.
    """
    from szgen_lab.cli import output

    # Jupyter runs until it is stopped, so warnings cannot be gathered for the end.
    warnings.showwarning = lambda message, *_, **__: output.complain(f"Warning: {message}")
    lab.serve_lab(folder, context.args, store=store)


@commands.command()
def demo(folder: Folder = "szgen-notebooks", store: o.Store = None, timing_mib: o.TimingMib = None) -> None:
    """Judge three recorded replies, and chart them in a notebook."""
    from szgen_lab.cli import output
    from szgen_lab.views.terminal import text, trials_view

    with output.plain_warnings(), output.working() as progress:
        done = lab.demo(folder, options=lab.JudgeOptions(timing_mib=timing_mib), store=store, progress=progress)
    output.show(trials_view(done.trials))
    for trial in done.trials:
        for remark in (*([] if trial.result.verdict == "ok" else [trial.result.reason]), *trial.warnings):
            output.show(text(f"{trial.generation.prompt.tier}: {remark}", "yellow"))
    print(f"The replies are recorded and were judged just now. Their code and charts:\n{done.notebook}")
    raise typer.Exit(0 if any(trial.result.verdict.is_judged for trial in done.trials) else 3)
