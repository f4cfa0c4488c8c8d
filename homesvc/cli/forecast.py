"""`homesvc forecast`: how well each command is likely to work, and what would help."""

from rich.console import Console
from rich.progress import track
from rich.table import Column, Table

from homesvc.cli.enrol import open_or_train
from homesvc.dialogue.conversation import Conversation
from homesvc.dialogue.manager import find_manager
from homesvc.home.folder import Home
from homesvc.simulation.forecast import WordAdvice, advise, forecast_command, testable_goals

TASKS = 40


def show_forecast(home: Home, as_json: bool) -> None:
    model = open_or_train(home).model
    planner = find_manager(home.config.manager, home.speaker_folder)
    conversation = Conversation(home.menu, home.profile, model.words, model.held_out, planner)
    errors = Console(stderr=True)
    goals = track(
        testable_goals(home.menu, model.held_out),
        "Trying each command",
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
    )
    commands = [forecast_command(conversation, model.held_out, goal, TASKS) for goal in goals]
    commands.sort(key=lambda command: (command.success, len(command.goal) - command.words))
    words = list(advise(home.menu, model.words, model.held_out))
    if as_json:
        for record in (*commands, *words):
            print(record.model_dump_json())
        return
    if commands:
        figures = (Column(name, justify="right") for name in ("succeeds", "words"))
        table = Table("command, hardest first", *figures, box=None)
        for command in commands:
            table.add_row(" ".join(command.goal), f"{command.success:.0%}", f"{command.words:.1f}")
        Console(markup=False).print(table)
        success = sum(command.success for command in commands) / len(commands)
        said = sum(command.words for command in commands) / len(commands)
        print(f"\nIn all, {success:.0%} succeed, in {said:.1f} words after the wake word.")
        print("This is simulated from the enrolled takes, with no television. Expect a bit less.\n")
    else:
        print("A forecast needs two takes or more of each of a command's words.\n")
    print("\n".join(_describe(words)) or "No word needs recording again.")


def _describe(words: list[WordAdvice]) -> list[str]:
    lines = []
    for word in words:
        if word.rival:
            cure = "Choose another sound for it." if word.advice == "replace" else "Add takes."
            lines.append(
                f'"{word.word}" was right in {word.right} of {word.tested} takes, '
                f'and was taken for "{word.rival}". {cure}'
            )
    for advice, title in (("record again", "Only one take"), ("enrol", "Not yet enrolled")):
        if names := [word.word for word in words if word.advice == advice and not word.rival]:
            lines.append(f"{title}: {', '.join(names)}.")
    if again := [word for word in words if word.advice != "replace"]:
        takes = max(3, 2 + max(word.tested for word in again))
        names = [word.word for word in again]
        lines.append(f"To record them, run: homesvc enrol --takes {takes} {' '.join(names)}")
    return lines
