"""Events as lines for a caretaker to read."""

from homesvc.home.events import Action, Asleep, Event, Heard, Recognition, Waiting

LEAST_SHOWN = 0.01


def describe_recognition(recognition: Recognition) -> str:
    guesses = [f"{g.word} {g.p:.0%}" for g in recognition.nbest[:3] if g.p >= LEAST_SHOWN]
    verdict = f'"{recognition.word}"' if recognition.word else "none of my words"
    return f"{verdict} ({', '.join(guesses)})" if guesses else verdict


def describe_action(action: Action) -> str:
    reason = action.reason
    if action.outcome == "simulated" and not reason:
        reason = "No equipment for it is set up in config.toml."
    return f"{' '.join(action.goal)}: {action.outcome}. {reason or ''}".strip()


def describe_event(event: Event) -> str:
    match event:
        case Heard():
            return f"heard {describe_recognition(event)}"
        case Action():
            return describe_action(event)
        case Waiting(confirm=tuple(goal)):
            return f'asking whether "{" ".join(goal)}" was meant'
        case Waiting(awake=True):
            return f"in the {' '.join(event.menu) or 'main'} menu"
        case Waiting() | Asleep():
            return "asleep"
    return event.event
