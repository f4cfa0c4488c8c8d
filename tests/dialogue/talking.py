"""Small homes, and a way to talk to them in one line."""

from pathlib import Path

from homesvc.dialogue.conversation import Conversation
from homesvc.home.devices import Device
from homesvc.home.events import Guess, Recognition
from homesvc.home.folder import load_home
from homesvc.home.menu import Menu
from homesvc.home.profile import Profile
from homesvc.home.words import OPTIONAL

MANAGERS = ["goal", "tree", "threshold"]
EXAMPLE = load_home(Path(__file__).parents[2]).menu


def key(name="KEY_X", **settings):
    return {"key": name, **settings}


def menu_of(**devices):
    return Menu({word: Device.model_validate(file) for word, file in devices.items()}, "house")


FLAT = menu_of(
    tv={
        "commands": {
            "mute": key(),
            "volume up": key(repeatable=True, undo="volume down"),
            "volume down": key(repeatable=True, undo="volume up"),
            "channel up": key(),
            **{f"channel {word}": key() for word in ("one", "two", "three")},
        },
        "menus": {"channel": {"digits": 3}},
    },
    door={"commands": {"open": key(confirm=True, repeatable=True), "shut": key(undo="open")}},
    nurse={"command": key()},
    leave={"command": {"steps": [{"do": "tv mute"}, {"do": "door open"}]}},
)


def recognition(text):
    """ "tv" is certain, "tv:.5,hifi:.3" is a list, and "?" is none of the words."""
    parts = [part.partition(":") for part in text.split(",") if part != "?"]
    nbest = tuple(Guess(word=word, p=float(p or 1)) for word, _, p in parts)
    return Recognition(word=None if text[0] == "?" else nbest[0].word, nbest=nbest)


class Talk:
    def __init__(self, menu, manager="goal", enrolled=None, held_out=(), habits=None, **profile):
        enrolled = (*menu.words, *OPTIONAL) if enrolled is None else enrolled
        self.conversation = Conversation(
            menu, Profile(**profile), enrolled, held_out, manager, habits or {}
        )
        self.t = 0.0
        self.turns = []

    def say(self, line):
        """Say the words two seconds apart, and return the commands that they sent."""
        first = len(self.turns)
        for text in line.split():
            self.t += 2
            self.turns.append(self.conversation.hear(recognition(text), self.t))
        return [" ".join(goal) for turn in self.turns[first:] for goal in turn.send]

    def wait(self, seconds):
        self.t += seconds
        return self.conversation.tick(self.t)

    @property
    def last(self):
        return self.turns[-1]
