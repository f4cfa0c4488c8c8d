"""`homesvc lab`: the arguments and help of the experiments. `context.obj` is the home's folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Context, Option

if TYPE_CHECKING:
    from homesvc.cli.experiments import Lab

app = typer.Typer(
    help="Experiments with simulated users, on the home's menu or else the example's.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Folders = Annotated[
    list[Path], Argument(help="A folder for each speaker, laid out as for enrol --from.")
]
Corpus = Annotated[Literal["uaspeech", "torgo"], Argument(help="Which corpus it is.")]
Source = Annotated[Path, Argument(help="Your copy of the corpus.")]
Out = Annotated[Path, Option(help="The folder for CSV files, plots and cached N-best lists.")]
Tasks = Annotated[int, Option(min=2, max=1_000_000, help="Tasks for each speaker and manager.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same figures.")]
Background = Annotated[
    Path | None, Option(help="A recording of the room to enrol too, relative to each folder.")
]
Channel = Annotated[
    Literal["sampled", "generative"],
    Option(help="Draw the real N-best lists, or new ones from the thesis's model of them."),
]
Users = Annotated[str, Option(help="Kinds of user, with commas between.")]
Managers = Annotated[str, Option(help="Dialogue managers, with commas between.")]

OUT = Path("lab-results")
USERS = "cooperative,novice,impatient"
MANAGERS = "goal,tree,threshold"


def _lab(context: Context, out: Path, tasks: int, seed: int) -> "Lab":
    from homesvc.cli.experiments import Lab

    return Lab(context.obj or Path(), out, tasks, seed)


@app.command()
def compare(
    context: Context,
    folders: Folders,
    users: Users = USERS,
    managers: Managers = MANAGERS,
    channel: Channel = "sampled",
    background: Background = None,
    out: Out = OUT,
    tasks: Tasks = 1000,
    seed: Seed = 0,
) -> None:
    """Compare the dialogue managers on real recordings."""
    lab = _lab(context, out, tasks, seed)
    lab.compare(lab.find_speakers(folders, background), channel, users, managers)


@app.command()
def simulate(
    context: Context,
    word_error: Annotated[float, Option(min=0, max=90, help="In percent.")] = 30,
    users: Users = USERS,
    managers: Managers = MANAGERS,
    out: Out = OUT,
    tasks: Tasks = 1000,
    seed: Seed = 0,
) -> None:
    """Compare the dialogue managers with no recordings, from how alike the words are to say."""
    _lab(context, out, tasks, seed).simulate(word_error / 100, users, managers)


@app.command()
def adaptation(
    context: Context,
    folders: Folders,
    channel: Channel = "sampled",
    background: Background = None,
    out: Out = OUT,
    tasks: Tasks = 500,
    seed: Seed = 0,
) -> None:
    """Plot success, words and reward against the number of enrolled takes."""
    lab = _lab(context, out, tasks, seed)
    lab.adaptation(lab.find_speakers(folders, background), channel)


@app.command("import")
def import_(
    corpus: Corpus,
    source: Source,
    folder: Annotated[Path, Argument(help="Where to put a folder for each speaker.")],
) -> None:
    """Copy a corpus of dysarthric speech into the layout of enrol --from."""
    from homesvc.cli.experiments import import_corpus

    import_corpus(corpus, source, folder)


@app.command()
def rerun(
    context: Context,
    corpus: Corpus,
    source: Source,
    out: Out = OUT,
    tasks: Tasks = 1000,
    seed: Seed = 0,
) -> None:
    """Import a corpus, and run both experiments on its dysarthric speakers."""
    _lab(context, out, tasks, seed).rerun(corpus, source, USERS, MANAGERS)
