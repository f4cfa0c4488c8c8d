"""The options that commands share."""

from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

if TYPE_CHECKING:
    from homesvc.home.folder import Home

AsJson = Annotated[bool, Option("--json", help="Print one JSON object a line, and nothing else.")]


def chosen_home(context: Context) -> Home:
    """The home that --home names. The import waits until now, so that --help stays quick."""
    from homesvc.home.folder import load_home

    return load_home(context.obj)
