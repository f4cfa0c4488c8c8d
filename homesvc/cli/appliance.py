"""Commands that look after the box. `context.obj` is the home's folder."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from homesvc.cli.options import AsJson, chosen_home
from homesvc.home.errors import HomesvcError

app = typer.Typer()


@app.command()
def doctor(
    context: Context,
    message: Annotated[bool, Option("--message", help="Send each phone a test.")] = False,
    as_json: AsJson = False,
) -> None:
    """Try the hardware and services, and say how to mend them."""
    import shutil
    import textwrap

    from homesvc.daemon.doctor import examine
    from homesvc.daemon.lock import reach

    home, faults = chosen_home(context), 0
    width = max(shutil.get_terminal_size((1000, 0)).columns, 50)
    with reach(home) as ask:
        for finding in examine(home, ask, message):
            faults += finding.verdict == "fault"
            lead = f"{finding.verdict:8}{finding.part:13}"
            line = textwrap.fill(
                finding.text, width, initial_indent=lead, subsequent_indent=" " * 21
            )
            print(finding.model_dump_json() if as_json else line, flush=True)
    if faults:
        raise HomesvcError(f"Faults to mend: {faults}.")


@app.command()
def acknowledge(context: Context) -> None:
    """Answer a call for help, which stops the alarm."""
    from homesvc.daemon.last_good import load_or_fall_back
    from homesvc.daemon.lock import reach
    from homesvc.daemon.requests import Acknowledge

    with reach(load_or_fall_back(context.obj)[0]) as ask:
        list(ask(Acknowledge()))
    print("The alarm is off.")


@app.command()
def backup(
    context: Context,
    file: Annotated[Path, Argument(help="A new file, such as alex.zip.")],
    journal: Annotated[bool, Option(help="Include what the box has heard in use.")] = True,
) -> None:
    """Save the person's voice and all settings in one file."""
    from homesvc.daemon.backup import back_up

    count = back_up(chosen_home(context), file, journal)
    print(f"Saved {count} files, {file.stat().st_size / 1e6:.1f} MB, as {file}.")
    print("It holds the person's voice and the home's passwords, so keep it private.")


@app.command()
def restore(
    context: Context,
    file: Annotated[Path, Argument(help="A file that backup made.")],
    replace: Annotated[bool, Option("--replace", help="Even if the home holds a voice.")] = False,
) -> None:
    """Make this home the one in a backup."""
    from homesvc.daemon import backup

    aside = backup.restore(file, context.obj.absolute(), replace)
    print("The home is restored. Try its equipment with: homesvc doctor")
    if aside:
        print(f"What was there before is kept in {aside}")


@app.command()
def edit(
    context: Context,
    name: Annotated[str, Argument(help='"config", "profile", or a device\'s word.')] = "config",
    ready: Annotated[
        str | None, Option("--from", help="Start a new device from a ready file; ? lists them.")
    ] = None,
) -> None:
    """Edit one of the home's files, and save it only if it is in order."""
    from homesvc.cli.editing import edit_file

    edit_file(context.obj.absolute(), name, ready, os.environ.get("EDITOR") or "editor")


@app.command()
def prompts(
    context: Context,
    names: Annotated[list[str] | None, Argument(help="Record these again.")] = None,
    show: Annotated[bool, Option("--list", help="Only list the prompts.")] = False,
) -> None:
    """Record the box's prompts in a familiar voice."""
    from homesvc.cli.prompts import list_prompts, record_prompts

    home = chosen_home(context)
    if show:
        list_prompts(home)
    else:
        record_prompts(home, names or [])
