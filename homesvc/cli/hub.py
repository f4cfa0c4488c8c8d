"""`homesvc hub`: running a hub, and calling one as a box or a researcher."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Context, Option

from homesvc.cli.learning import carry_out, describe_sharing, describe_totals
from homesvc.cli.options import AsJson, chosen_home
from homesvc.home.errors import HomesvcError

if TYPE_CHECKING:
    from homesvc.hub.site import Hub, Site

app = typer.Typer(
    help="A service that learns for many homes, and serves researchers.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def _option(name: str, text: str, **limits: Any) -> Any:
    return Option(envvar=f"HOMESVC_HUB_{name}", help=text, **limits)


Folder = Annotated[Path, _option("FOLDER", "Where the hub keeps its data.")]
Database = Annotated[str | None, _option("DATABASE", "A postgresql:// address. Unset, SQLite.")]
Storage = Annotated[str | None, _option("STORAGE", "Such as s3://bucket/path. Unset, the folder.")]
Name = Annotated[str, Argument(help="One word that names the box or the researcher.")]
Day = Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="In UTC, that day included.")]

FOLDER = Path("homesvc-hub")


def _site(folder: Path, **settings: Any) -> Site:
    if not all(map(find_spec, ("sqlalchemy", "psycopg", "s3fs", "distributed"))):
        raise HomesvcError('The hub needs its extra. In the checkout, run: pip install ".[hub]"')
    from homesvc.hub.site import Site

    return Site(folder=folder.absolute(), **settings)


@contextmanager
def _existing(folder: Path, database: str | None, storage: str | None = None) -> Iterator[Hub]:
    site = _site(folder, database=database, storage=storage)
    if not (database or (folder / "hub.sqlite").exists()):
        raise HomesvcError(
            f"{folder} holds no hub. Name it with --folder, or run: homesvc hub serve"
        )
    from homesvc.hub.site import open_hub

    with open_hub(site) as hub:
        yield hub


@app.command()
def serve(
    folder: Folder = FOLDER,
    host: Annotated[str, _option("HOST", "Any but loopback needs TLS.")] = "127.0.0.1",
    port: Annotated[int, _option("PORT", "The port.", min=0, max=65535)] = 8740,
    certificate: Annotated[Path | None, _option("CERTIFICATE", "A PEM certificate.")] = None,
    key: Annotated[Path | None, _option("KEY", "That certificate's private key.")] = None,
    database: Database = None,
    storage: Storage = None,
    dask: Annotated[str | None, _option("DASK", "A Dask scheduler that runs the builds.")] = None,
    workers: Annotated[
        int, _option("WORKERS", "Builds at once, without Dask.", min=0, max=256)
    ] = 1,
    quota_gb: Annotated[float, _option("QUOTA_GB", "For each person.", min=0, max=1e6)] = 5,
    settle: Annotated[
        float, _option("SETTLE", "Seconds from a box's last upload to its build.", min=0, max=1e6)
    ] = 60,
    encoder: Annotated[str, _option("ENCODER", "The boxes' encoder.")] = "openai/whisper-tiny",
) -> None:
    """Run the hub, until Ctrl-C or SIGTERM."""
    site = _site(
        folder,
        database=database,
        storage=storage,
        encoder=encoder,
        quota_bytes=round(quota_gb * 1e9),
        settle_seconds=settle,
    )
    from homesvc.hub import serving

    serving.serve(site, host, port, certificate, key, workers, dask)


@app.command()
def add(
    role: Annotated[Literal["box", "researcher"], Argument(case_sensitive=False)],
    name: Name,
    study: Annotated[str, Option(help="A researcher reads the boxes of one study.")] = "main",
    folder: Folder = FOLDER,
    database: Database = None,
) -> None:
    """Print a new token, which is shown only now. It replaces that name's old one."""
    with _existing(folder, database) as hub:
        from homesvc.hub.members import add_member

        print(add_member(hub, role, name, study))


@app.command()
def revoke(
    name: Name,
    erase: Annotated[bool, Option("--erase", help="Also erase all that the box sent.")] = False,
    folder: Folder = FOLDER,
    database: Database = None,
) -> None:
    """End a token. Researchers no longer get a revoked box's recordings."""
    with _existing(folder, database) as hub:
        from homesvc.hub import members, people

        name = members.revoke(hub, name)
        people.leave(hub, name, erase)
    print(f"The token of {name} is revoked.")
    if erase:
        print("Its rows are erased, and the running hub deletes its sound within a minute.")


@app.command("list")
def list_(folder: Folder = FOLDER, database: Database = None, as_json: AsJson = False) -> None:
    """Show the boxes and researchers."""
    with _existing(folder, database) as hub:
        from homesvc.hub.members import list_members

        for row in list_members(hub):
            if as_json:
                print(json.dumps(dict(row), default=int))
                continue
            line = f"{row['name']}: {'revoked ' * row['revoked']}{row['role']} of {row['study']}."
            if row["role"] == "box":
                line += f" Speakers: {row['speakers']}. For research: {row['for_research']}."
                line += f" {int(row['bytes']) / 1e6:.1f} MB."
            print(line + " Its builds are failing." * bool(row["failed_builds"]))


@app.command()
def sync(context: Context) -> None:
    """On a box: send the hub what it lacks, and have it delete what was deleted."""
    from homesvc.daemon.requests import Share

    home = chosen_home(context)
    carry_out(home, Share())
    print(describe_sharing(home))


@app.command()
def pull(
    folder: Annotated[Path, Argument(help="A new folder, or an earlier pull to bring up to date.")],
    url: Annotated[str, _option("URL", "The hub's address.")],
    token: Annotated[str, _option("TOKEN", "A researcher's token.", prompt=True, hide_input=True)],
    ca_file: Annotated[Path | None, _option("CA_FILE", "Who signed the hub's certificate.")] = None,
    since: Day = None,
    until: Day = None,
) -> None:
    """As a researcher: fetch what is new in your study, and remove what was withdrawn."""
    from homesvc.learning import pull
    from homesvc.learning.link import Link

    if since and until and since > until:
        raise HomesvcError("--since is later than --until.")
    with Link(url, token, ca_file) as link:
        pulled, totals = pull.pull(link, folder, since and since.date(), until and until.date())
    print(f"Study: {pulled.study.name}. Fetched: {pulled.fetched}. Removed: {pulled.removed}.")
    if not pulled.study.speakers:
        print("Nobody in this study has consented to both the hub and research at present.")
    print(f"Speakers in {folder}: {totals.speakers}. {describe_totals(totals)}")
