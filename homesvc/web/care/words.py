"""How well each word is recognised, what it is mistaken for, and what to do about that."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal

from fastapi import APIRouter

from homesvc.home.built_in import BUILT_IN_WORDS
from homesvc.home.events import HeldOut, Record
from homesvc.home.menu import Menu
from homesvc.home.words import OPTIONAL, STEERING
from homesvc.journal.database import reading
from homesvc.journal.history import confusions
from homesvc.speech.takes import Takes, form_key, word_of
from homesvc.web.rivals import rivals
from homesvc.web.site import TheSite

ENOUGH_TAKES = 3
ENOUGH_USES = 10
"""With fewer, a word is judged by its held-out takes."""
WEAK = 0.8
TOO_NEAR = 0.15

router = APIRouter()

Heard = dict[str | None, float]
"""How often a word was taken for each word, or for none."""


class Mistake(Record):
    word: str | None
    share: float


class Standing(Record):
    word: str
    group: str
    takes: int
    second_takes: int
    learned: bool
    basis: Literal["use", "takes"]
    count: int
    right: float | None
    mistakes: tuple[Mistake, ...]
    trouble: bool
    advice: str | None


@router.get("/words")
def list_words(site: TheSite) -> dict[str, object]:
    home, recogniser = site.home, site.daemon.recogniser
    store = Takes(home.speaker_folder)
    takes = {key: len(paths) for key, paths in store.paths().items()}
    learned = set(map(word_of, recogniser.model.words if recogniser else ()))
    tested = _from_takes(recogniser.model.held_out if recogniser else ())
    used: defaultdict[str, Heard] = defaultdict(dict)
    with reading(home.speaker_folder) as journal:
        for meant, taken_for, times in confusions(journal, store.retired_at):
            used[meant][taken_for] = times

    groups = _group(home.menu)

    def judge(word: str) -> Standing:
        from_use = sum(used[word].values()) >= ENOUGH_USES
        heard = used[word] if from_use else tested.get(word, {})
        total, count = sum(heard.values()), takes.get(word, 0)
        right = heard.get(word, 0) / total if total else None
        shares = Counter({other: n / total for other, n in heard.items() if other != word})
        mistakes = [Mistake(word=w, share=s) for w, s in shares.most_common(3) if s >= 0.05]
        near = [m.word for m in mistakes if m.share >= TOO_NEAR]
        rival = next((other for other in near if other in rivals(home.menu, word)), None)
        weak = right is not None and right < WEAK
        return Standing(
            word=word,
            group=groups[word],
            takes=count,
            second_takes=takes.get(form_key(word, 2), 0),
            learned=word in learned,
            basis="use" if from_use else "takes",
            count=round(total),
            right=right,
            mistakes=tuple(mistakes),
            trouble=bool(count and (rival or weak)),
            advice=_advise(count, rival, weak),
        )

    return {
        "words": [judge(word) for word in groups],
        "wake": home.menu.wake_word,
        "goals": list(home.menu.commands),
        "guarded": [" ".join(goal) for goal in home.menu.guarded],
        "simulated": [" ".join(goal) for goal in home.plans if home.is_simulated(goal)],
        "room": len(store.background_paths()),
    }


def _group(menu: Menu) -> dict[str, str]:
    """Each word's heading, in the order of the page."""
    owners = Counter(
        word for device in menu.devices for word in menu.words_below.get((device,), ())
    )
    groups: dict[str, str] = {}
    for heading, words in [
        ("Waking and steering", (menu.wake_word, *STEERING)),
        ("Devices", tuple(menu.devices)),
        ("Shared by several devices", [word for word in menu.words if owners[word] > 1]),
        *((menu.devices[goal[0]].name or goal[0], goal) for goal in menu.commands),
        ("Extras, and the person's own commands", OPTIONAL + BUILT_IN_WORDS),
    ]:
        for word in words:
            groups.setdefault(word, heading)
    return groups


def _from_takes(held_out: Iterable[HeldOut]) -> dict[str, Heard]:
    """A few takes say more by their probabilities than by their verdicts."""
    heard: defaultdict[str, Heard] = defaultdict(lambda: defaultdict(float))
    for take in held_out:
        known = sum(guess.p for guess in take.nbest)
        for guess in take.nbest if known else ():
            heard[word_of(take.word)][word_of(guess.word)] += guess.p / known
    return heard


def _advise(takes: int, rival: str | None, weak: bool) -> str | None:
    if not takes:
        return None
    if rival:
        return (
            f'It is too near "{rival}", which can be said at the same moment. '
            "Give one of them a new sound. A longer one is easier to tell apart."
        )
    if takes < ENOUGH_TAKES:
        return f"Record it {ENOUGH_TAKES} times in all, so that the box learns how it varies."
    if weak:
        return "It is often missed. Record more takes, or give it a sound that is easier to say."
    return None
