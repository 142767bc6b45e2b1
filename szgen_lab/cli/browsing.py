"""The commands that look: report, show, list and doctor."""

import dataclasses
from enum import StrEnum
from typing import Annotated

import typer

import szgen_lab as lab
from szgen_lab.cli import options as o

commands = typer.Typer()


class Part(StrEnum):
    result = "result"
    prompt = "prompt"
    reply = "reply"
    source = "source"


@commands.command()
def report(store: o.Store = None, as_json: o.Json = False) -> None:
    """List a store's trials. `--store recorded` is the shipped study."""
    from szgen_lab.cli import output
    from szgen_lab.views.terminal import trials_view

    with output.plain_warnings():
        trials, waiting = lab.report(store), lab.Store(store).pending()
    if as_json:
        output.show_json([trial.summary() for trial in trials])
    else:
        output.show(trials_view(trials) if trials else "The store has no trials yet.")
    if waiting:
        output.complain(f"Replies not yet judged: {len(waiting)}. `szgen judge` judges them.")


@commands.command()
def show(
    trial: Annotated[str, typer.Argument(help="A trial's id, or the start of it.")],
    part: Annotated[Part, typer.Argument(help="What to print.")] = Part.result,
    store: o.Store = None,
) -> None:
    """Print a stored trial's result, prompt, reply or source."""
    from szgen_lab.cli import output
    from szgen_lab.views.terminal import trial_view

    with output.plain_warnings():
        found = lab.Store(store).find(trial)
    if part is Part.result:
        output.show(trial_view(found))
        return
    generation = found.generation
    replies = "\n".join(exchange.reply for exchange in generation.exchanges)
    output.show_text({"prompt": generation.prompt.text, "reply": replies, "source": generation.source}[part])


@commands.command("list")
def list_choices(as_json: o.Json = False) -> None:
    """List the kernels, pipeline stages, targets, agents, tiers, starting points and fields."""
    from szgen_lab.cli import output
    from szgen_lab.views.terminal import table

    listing = lab.listing()
    rows = [
        ("" if index else kind, name, description)
        for kind, entries in listing.items()
        for index, (name, description) in enumerate(entries.items())
    ]
    output.show_json(listing) if as_json else output.show(table(("", "", ""), rows))


@commands.command()
def doctor(as_json: o.Json = False) -> None:
    """Say what works on this machine, and how to get the rest."""
    from szgen_lab.cli import output
    from szgen_lab.views.terminal import findings_view

    findings = lab.doctor()
    output.show_json([*map(dataclasses.asdict, findings)]) if as_json else output.show(findings_view(findings))
