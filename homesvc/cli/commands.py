"""Every command's name, arguments and help. `context.obj` is the home's folder."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from homesvc.cli import appliance, hub, lab, learning, remote
from homesvc.cli.options import AsJson, chosen_home
from homesvc.home.errors import HomesvcError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.add_typer(appliance.app)
app.add_typer(remote.app, name="remote")
app.add_typer(learning.app)
app.add_typer(hub.app, name="hub")
app.add_typer(lab.app, name="lab")


@app.callback()
def choose_home(
    context: Context,
    home: Annotated[Path, Option(envvar="HOMESVC_HOME", help="The home's folder.")] = Path(),
) -> None:
    """Run the television and lights with single spoken words."""
    context.obj = home


@app.command()
def init(home: Annotated[Path, Argument(help="A new or empty folder.")]) -> None:
    """Make a home from the example."""
    import shlex

    from homesvc.home.folder import init_home

    init_home(home)
    print(f"Made a home in {home}. Edit its config.toml and devices/, and then run:")
    for command in ("check", "enrol", "run"):
        print(f"  homesvc --home {shlex.quote(str(home))} {command}")


@app.command()
def check(context: Context) -> None:
    """Check the home's files, and show its menus."""
    from homesvc.cli.summary import summarise

    home = chosen_home(context)
    if "manager" in home.config.model_fields_set:
        from homesvc.dialogue.manager import find_manager

        find_manager(home.config.manager, home.speaker_folder)
    print("\n".join(summarise(home)))


@app.command()
def do(
    context: Context,
    words: Annotated[list[str], Argument(help="A command, such as: tv volume up")],
    as_json: AsJson = False,
) -> None:
    """Send one command, with or without a daemon."""
    from homesvc.cli.lines import describe_action
    from homesvc.daemon.lock import reach
    from homesvc.daemon.requests import Do
    from homesvc.home.events import Action
    from homesvc.home.words import HELP, fold

    home, goal = chosen_home(context), tuple(fold(" ".join(words)).split())
    if goal == (HELP,):
        goal = home.profile.help_goal(home.menu) or goal
    else:
        home.menu.require(goal)
    with reach(home) as ask:
        (action,) = ask(Do(goal=goal))
    assert isinstance(action, Action)
    if as_json:
        print(action.model_dump_json())
    if action.outcome == "failed":
        raise HomesvcError(describe_action(action))
    if not as_json:
        print(describe_action(action))


@app.command()
def enrol(
    context: Context,
    words: Annotated[list[str] | None, Argument(help="Unset, the next ten words.")] = None,
    folder: Annotated[
        Path | None, Option("--from", help="Add FOLDER/<word>/* and FOLDER/_background/*.")
    ] = None,
    takes: Annotated[int, Option(min=1, max=100, help="Record until each word has so many.")] = 3,
    pause: Annotated[float, Option(min=0.3, max=5, help="Seconds of quiet that end a take.")] = 1.5,
    background: Annotated[
        int | None,
        Option(min=0, max=600, help="Seconds of the room to record. Unset, 120 if there are none."),
    ] = None,
    train: Annotated[
        bool, Option("--train", help="Only rebuild the model from the takes.")
    ] = False,
) -> None:
    """Teach the box the person's words, live or from files."""
    from homesvc.cli import enrol as enrolment
    from homesvc.daemon.lock import reach

    if bool(words) + bool(folder) + train > 1:
        raise HomesvcError("Give only one of these: words to record, --from, or --train.")
    home = chosen_home(context)
    with reach(home) as ask:
        if folder:
            enrolment.enrol_from(home, ask, folder)
        elif train:
            enrolment.train(home, ask)
        else:
            from homesvc.cli.session import Session

            if Session(home, ask, pause).run(words or [], takes, background):
                enrolment.train(home, ask)


@app.command()
def recognise(
    context: Context,
    files: Annotated[list[str], Argument(help="Recordings of one word each.")],
    as_json: AsJson = False,
) -> None:
    """Say which of the person's words each recording holds."""
    from homesvc.audio.files import read_recording
    from homesvc.cli.enrol import open_or_train
    from homesvc.cli.lines import describe_recognition

    recogniser = open_or_train(chosen_home(context))
    for file in files:
        recognition = recogniser.recognise(read_recording(Path(file), longest_seconds=30))
        if as_json:
            print(json.dumps({"file": file, **recognition.model_dump()}), flush=True)
        else:
            print(f"{file}: {describe_recognition(recognition)}", flush=True)


@app.command()
def run(
    context: Context,
    audio: Annotated[Path | None, Option(help="Listen to this recording, and exit.")] = None,
    heard: Annotated[
        str | None,
        Option(
            metavar="-", help="Take lines like those of `recognise --json` from standard input."
        ),
    ] = None,
    manager: Annotated[str | None, Option(help="The dialogue manager for this run.")] = None,
    port: Annotated[
        int | None,
        Option(min=1, max=65535, help="Serve the pages here, even with --audio or --heard."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Listen and obey, until Ctrl-C or SIGTERM."""
    from homesvc.cli.run import run_daemon

    if audio and heard:
        raise HomesvcError("Give either --audio or --heard, not both.")
    run_daemon(context.obj, audio, heard, manager, port, as_json)


@app.command()
def password(context: Context) -> None:
    """Set the password of the caretaker's pages."""
    from homesvc.cli.password import choose_password

    choose_password(chosen_home(context))


@app.command()
def forecast(context: Context, as_json: AsJson = False) -> None:
    """Predict how well each command will work for the person."""
    from homesvc.cli.forecast import show_forecast

    show_forecast(chosen_home(context), as_json)


@app.command()
def demo(
    watch: Annotated[
        bool, Option("--watch", help="Wait for a browser, and play on the tablet's page.")
    ] = False,
    port: Annotated[int, Option(min=1, max=65535, help="The port of that page.")] = 8730,
) -> None:
    """Watch the whole loop, with no hardware and no recordings."""
    from homesvc.cli.demo import run_demo

    run_demo(port if watch else None)
