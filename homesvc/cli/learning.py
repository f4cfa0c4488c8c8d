"""The commands for learning, consent and export."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Context, Option

from homesvc.cli.options import AsJson, chosen_home
from homesvc.home.errors import HomesvcError

if TYPE_CHECKING:
    from homesvc.daemon.requests import Request
    from homesvc.home.folder import Home
    from homesvc.journal.dataset import Totals

app = typer.Typer(rich_markup_mode=None)
consent = typer.Typer(rich_markup_mode=None)
app.add_typer(consent, name="consent")

Purpose = Annotated[Literal["hub", "research"], Argument(case_sensitive=False, help="For what.")]

CHANGES_SHOWN = 10


def carry_out(home: Home, request: Request, as_json: bool = False) -> None:
    from homesvc.cli.enrol import follow
    from homesvc.daemon.lock import reach

    with reach(home) as ask:
        for change in follow(ask(request)):
            print(change.model_dump_json() if as_json else change.summary)


def describe_totals(totals: Totals) -> str:
    return (
        f"Utterances: {totals.utterances}. With sound: {totals.recordings}. "
        f"With a trusted label too: {totals.labelled}."
    )


def describe_sharing(home: Home) -> str:
    """What the hub has, once it has been told all."""
    from homesvc.journal.consent import Consents

    consents, name = Consents(home.speaker_folder), home.config.speaker
    if not consents.current("hub"):
        return f"The hub holds nothing of {name}."
    readers = "may pull" if consents.current("research") else "have no consent to pull"
    return f"The hub is up to date. Its researchers {readers} the recordings of {name}."


@app.command()
def adapt(context: Context, as_json: AsJson = False) -> None:
    """Learn from recent use now. The model changes only for a better one."""
    from homesvc.daemon.requests import Adapt

    home = chosen_home(context)
    carry_out(home, Adapt(), as_json)


@app.command()
def rollback(
    context: Context,
    version: Annotated[str | None, Argument(help="Unset, the previous one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Return to an earlier model."""
    from homesvc.daemon.requests import Rollback

    carry_out(chosen_home(context), Rollback(version=version and version.strip().lower()), as_json)


@app.command()
def learning(context: Context, as_json: AsJson = False) -> None:
    """Show how the model has changed, and any advice."""
    import time

    from homesvc.learning.report import describe_learning

    report = describe_learning(chosen_home(context))
    if as_json:
        print(report.model_dump_json())
        return
    for place, change in enumerate(report.changes):
        kept = change.version in report.versions and change.kind != "kept"
        if kept or place < CHANGES_SHOWN:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(change.at))
            print(f"{when}  {change.version if kept else '':12}  {change.summary}")
    if not report.changes:
        print("No model has been built yet. Run: homesvc enrol")
    for advice in report.advice:
        print(f"\n{advice.text}")


@app.command()
def export(
    context: Context,
    folder: Annotated[Path, Argument(help="A new folder, or an earlier export to replace.")],
) -> None:
    """Write the recordings and dialogues for researchers. Needs consent."""
    from homesvc.daemon.lock import reach
    from homesvc.daemon.requests import Tidy
    from homesvc.learning import export

    home = chosen_home(context)
    export.require_consent(home.speaker_folder)
    with reach(home) as ask:
        list(ask(Tidy()))
    print(f"Exported to {folder}. {describe_totals(export.export(home.speaker_folder, folder))}")


@app.command()
def erase(
    context: Context,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete all of the person's takes, recordings and models, here and at the hub."""
    from homesvc.daemon.requests import Erase

    home = chosen_home(context)
    name = home.config.speaker
    if not yes:
        typer.confirm(f"The box will no longer know {name}'s voice. Erase it?", abort=True)
    carry_out(home, Erase())
    print(f"The takes, journal and models of {name} are erased, and all consent has ended.")
    _tell_hub(home)


@consent.callback(invoke_without_command=True)
def show_consent(context: Context) -> None:
    """Show, give or withdraw consent for the voice to leave the box."""
    from homesvc.journal.consent import PURPOSES, Consents

    if context.invoked_subcommand is None:
        consents = Consents(chosen_home(context).speaker_folder)
        for purpose in PURPOSES:
            now = consents.current(purpose)
            state = (
                f"given by {now.by} on {now.given.astimezone():%Y-%m-%d}" if now else "no consent"
            )
            print(f"{purpose}: {state}")


@consent.command()
def give(
    context: Context,
    purpose: Purpose,
    by: Annotated[str, Option(help="Who gives it: the person, or whoever may decide for them.")],
) -> None:
    """Record consent. It covers the recordings that the box holds already."""
    from homesvc.journal.consent import Consents

    home = chosen_home(context)
    consents = Consents(home.speaker_folder)
    given = consents.give(purpose, by)
    print(f"Consent for {purpose} was given by {given.by} on {given.given.astimezone():%Y-%m-%d}.")
    if purpose == "hub" and not home.config.hub:
        print("Nothing is sent until config.toml has a [hub] section.")
    elif consents.current("hub"):
        _tell_hub(home)
    elif home.config.hub:
        print("It allows an export. The hub gets nothing without consent for the hub too.")


@consent.command()
def withdraw(
    context: Context,
    purpose: Purpose,
    by: Annotated[str | None, Option(help="Who withdraws it.")] = None,
) -> None:
    """End consent, and have the hub act on that."""
    from homesvc.journal.consent import Consents

    home = chosen_home(context)
    if Consents(home.speaker_folder).withdraw(purpose, by):
        print(f"Consent for {purpose} is withdrawn.")
        if purpose == "research":
            print("The box cannot reach an export. Ask whoever has one to delete it.")
    else:
        print(f"There was no consent for {purpose}.")
    _tell_hub(home)


def _tell_hub(home: Home) -> None:
    from homesvc.daemon.requests import Share

    if home.config.hub:
        try:
            carry_out(home, Share(send=False))
        except HomesvcError as error:
            again = "A listening box keeps trying. To try now, run: homesvc hub sync"
            print(f"Warning: The hub has not been told yet. {error} {again}", file=sys.stderr)
        else:
            print("The hub has been told.")
