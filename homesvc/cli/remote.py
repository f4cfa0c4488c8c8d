"""`homesvc remote`: a remote control becomes a device of the home."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Context, Option

from homesvc.cli.options import chosen_home
from homesvc.home.errors import HomesvcError

if TYPE_CHECKING:
    from homesvc.control.remotes.importing import Imported
    from homesvc.home.folder import Home

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Add an infrared remote control."
)

Replace = Annotated[bool, Option("--replace", help="Replace a device of that word.")]
Add = Annotated[bool, Option("--add", help="Add the keys to a device, and keep its commands.")]

USUAL_KEYS = ["power", "mute", "volume up", "volume down", "channel up", "channel down"]
USUAL_KEYS += [*"0123456789", "up", "down", "left", "right", "ok", "home", "source", "back"]
USUAL_KEYS += ["play", "pause"]


@app.command("import")
def import_file(
    context: Context,
    file: Annotated[Path, Argument(help="A Flipper .ir file, a lircd.conf, or Pronto codes.")],
    word: Annotated[
        str | None, Option("--as", help="The device's word. Unset, the file's name.")
    ] = None,
    replace: Replace = False,
    add: Add = False,
) -> None:
    """Write a device's files from a remote's file."""
    from homesvc.control.remotes.importing import MAX_FILE_BYTES, import_remote

    home = chosen_home(context)
    with file.open("rb") as source:
        content = source.read(MAX_FILE_BYTES + 1)
    _show(home, import_remote(home, content, file.name, word, replace, add))


@app.command()
def learn(
    context: Context,
    word: Annotated[str, Option("--as", help="The device's word.")],
    keys: Annotated[
        list[str] | None, Argument(help='Such as: power "volume up". Unset, the usual ones.')
    ] = None,
    device: Annotated[Path | None, Option(help="The infrared receiver.")] = None,
    wait: Annotated[float, Option(min=0.1, help="Seconds before a key is skipped.")] = 8,
    replace: Replace = False,
    add: Add = False,
) -> None:
    """Take keys one by one from the remote itself, through an infrared receiver."""
    from contextlib import closing

    from homesvc.control.adding import check_free, device_word
    from homesvc.control.remotes.importing import missing_keys, save_remote
    from homesvc.control.remotes.keys import Key
    from homesvc.control.remotes.receiver import Receiver, find_receiver, is_same_key

    home, word = chosen_home(context), device_word(word)
    check_free(home, word, replace or add)
    learned: list[Key] = []
    with closing(Receiver(device or find_receiver())) as receiver:
        print("Hold the remote a hand's width from the receiver, and press each key briefly.")
        print(f"To skip a key, wait {wait:g} s. Ctrl-C keeps the keys so far.")
        try:
            for name in keys or (add and missing_keys(home, word)) or USUAL_KEYS:
                print(f"Press {name}: ", end="", flush=True)
                code = receiver.learn(wait)
                twin = next((key for key in learned if is_same_key(key.code, code)), None)
                if twin:
                    print(
                        f"that is {twin.label} again. Press {name} once more: ", end="", flush=True
                    )
                    code = receiver.learn(wait)
                print("got it." if code else "skipped.")
                learned += [Key(name, code)] if code else []
        except KeyboardInterrupt:
            print()
    if not learned:
        raise HomesvcError(
            "No key was received, so nothing was changed. Check the receiver's wiring and the "
            "remote's batteries. A remote that works without being pointed uses radio."
        )
    _show(home, save_remote(home, learned, word, replace, add, chosen=True))


def _show(home: Home, imported: Imported) -> None:
    word = imported.word
    paragraphs = {
        f'Say "{word}", and then': ", ".join(imported.placed),
        f"Keys with no word yet, listed in devices/{word}.toml": ", ".join(imported.unplaced),
        "Keys that cannot be sent": " ".join(imported.skipped),
    }
    print(f"Wrote devices/{word}.toml and devices/{word}.lircd.conf.")
    for title, text in paragraphs.items():
        if text:
            print(f"{title}:\n{textwrap.indent(textwrap.fill(text, 90), '  ')}")
    if home.config.infrared is None:
        print("Keys are only simulated until config.toml has an [infrared] section.")
    if imported.placed:
        print(f"Try it with: homesvc do {word} {next(iter(imported.placed))}")
