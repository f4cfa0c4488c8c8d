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
Effort = Annotated[
    float, Option(min=0.001, max=100, help="Multiplies the training of the learned managers.")
]
Workers = Annotated[int | None, Option(min=1, help="Processes at once. By default, one a core.")]
Dask = Annotated[str | None, Option(help="A Dask scheduler that runs the jobs instead.")]

OUT = Path("lab-results")
USERS = "cooperative,novice,impatient"
MANAGERS = "goal,tree,threshold"


def _lab(context: Context) -> Lab:
    """From the options that every experiment has."""
    from homesvc.cli.experiments import Lab

    given = context.params
    options = {name: given[name] for name in ("tasks", "seed", "workers", "dask")}
    return Lab(context.obj or Path(), Path(given["out"]), effort=given.get("effort", 1), **options)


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
    effort: Effort = 1,
    workers: Workers = None,
    dask: Dask = None,
) -> None:
    """Compare the dialogue managers on real recordings."""
    lab = _lab(context)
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
    effort: Effort = 1,
    workers: Workers = None,
    dask: Dask = None,
) -> None:
    """Compare the dialogue managers with no recordings, from how alike the words are to say."""
    _lab(context).simulate(word_error / 100, users, managers)


@app.command()
def adaptation(
    context: Context,
    folders: Folders,
    channel: Channel = "sampled",
    background: Background = None,
    out: Out = OUT,
    tasks: Tasks = 500,
    seed: Seed = 0,
    workers: Workers = None,
    dask: Dask = None,
) -> None:
    """Plot success, words and reward against the number of enrolled takes."""
    lab = _lab(context)
    lab.study("adaptation", lab.find_speakers(folders, background), channel)


@app.command()
def study(
    context: Context,
    name: Annotated[
        str,
        Argument(help="recogniser, policies, transfer, changing, trackers, new-words or learners."),
    ],
    folders: Annotated[list[Path] | None, Argument(help="A folder for each speaker.")] = None,
    channel: Channel = "sampled",
    background: Background = None,
    out: Out = OUT,
    tasks: Tasks = 300,
    seed: Seed = 0,
    effort: Effort = 1,
    workers: Workers = None,
    dask: Dask = None,
) -> None:
    """Rerun one of the theses' experiments, with a CSV file and a plot."""
    lab = _lab(context)
    lab.study(name, lab.find_speakers(folders or [], background), channel)


@app.command()
def train(
    context: Context,
    name: Annotated[str, Argument(help="A learned manager, such as dtc, lstm or a2cer.")],
    folder: Annotated[
        Path, Option("--from", help="The person's recordings, laid out as for enrol --from.")
    ],
    other: Annotated[
        list[Path] | None, Option(help="Another speaker's recordings. Give it once for each.")
    ] = None,
    transfer: Annotated[
        Literal["dtc", "prior", "hybrid"], Option(help="How dtc uses the other speakers.")
    ] = "dtc",
    select: Annotated[
        Literal["all", "close"], Option(help="Whether dtc prefers the most similar speakers.")
    ] = "all",
    traits: Annotated[
        str, Option(help="What tells speakers apart, from amount, accuracy and voice, with commas.")
    ] = "",
    journal: Annotated[
        bool, Option("--journal", help="Let a2cer replay the person's real dialogues too.")
    ] = False,
    seed: Seed = 0,
    effort: Effort = 1,
) -> None:
    """Train a learned dialogue manager for this home's speaker, in simulation."""
    from homesvc.cli.lab_training import Options, train_manager

    options = Options(other or [], transfer, select, traits, journal, seed, effort)
    train_manager(context.obj or Path(), name, folder, options)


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
    workers: Workers = None,
    dask: Dask = None,
) -> None:
    """Import a corpus, and run both experiments on its dysarthric speakers."""
    _lab(context).rerun(corpus, source, USERS, MANAGERS)
