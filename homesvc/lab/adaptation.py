"""Dialogue against the amount of adaptation data (Casanueva 2017, section 3.4)."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from homesvc.home.events import HeldOut
from homesvc.home.menu import Menu
from homesvc.lab.figures import Row, summarise
from homesvc.lab.trials import Trial
from homesvc.lab.voices import Voice
from homesvc.simulation.dialogues import Results


def systems(
    speaker: int, takes: int, voices: Mapping[int, Sequence[Voice]]
) -> dict[str, tuple[str, tuple[HeldOut, ...]]]:
    """Each system's manager, and the lists that its observation model is made from."""
    own, unadapted = voices[takes][speaker], voices[min(voices)][speaker]
    others = tuple(
        take
        for number, voice in enumerate(voices[takes])
        if number != speaker
        for take in voice.held_out + voice.spare
    )
    chosen = {
        "threshold": ("threshold", ()),
        "tree SD": ("tree", own.held_out + own.spare),
        "tree SD not adapted": ("tree", unadapted.held_out + unadapted.spare),
        "tree SI": ("tree", others),
        "tree SI+SD": ("tree", others + own.held_out),
        "goal": ("goal", own.held_out),
    }
    alone = len(voices[takes]) == 1
    return {name: system for name, system in chosen.items() if not (alone and "SI" in name)}


def run_experiment(
    menu: Menu,
    voices: Mapping[int, Sequence[Voice]],
    tasks: int,
    seed: int,
    advance: Callable[[], None] = lambda: None,
) -> list[Row]:
    """`voices` holds the same speakers, in the same order, for each number of enrolled takes."""
    rows: list[Row] = []
    for takes, speakers in voices.items():
        runs = defaultdict(list)
        for number, voice in enumerate(speakers):
            trial = Trial(
                menu, voice.words, voice.channel, "cooperative", tasks, 1000 * seed + number
            )
            for name, system in systems(number, takes, voices).items():
                runs[name].append(trial.run(*system))
            advance()
        error = 100 * sum(voice.word_error for voice in speakers) / len(speakers)
        rows += [
            {"takes": takes, "system": name, "word_error": error, **summarise(Results.pooled(run))}
            for name, run in runs.items()
        ]
    return rows


def plot(path: Path, rows: Sequence[Row]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 4), layout="constrained")
    titles = {"success": "Success, %", "words": "Words a task", "reward": "Reward"}
    for axes, (column, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        for system in dict.fromkeys(row["system"] for row in rows):
            takes, mean, interval = (
                [float(row[name]) for row in rows if row["system"] == system]
                for name in ("takes", column, f"{column}_interval")
            )
            axes.errorbar(takes, mean, interval, label=system, marker="o", capsize=3)
        axes.set(title=title, xlabel="Enrolled takes of each word", xticks=takes)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6)
    figure.savefig(path, dpi=120)
