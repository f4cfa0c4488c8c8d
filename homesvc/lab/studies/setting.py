"""What an experiment runs on, and the list of experiments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from homesvc.dialogue.evidence import Array
from homesvc.dialogue.manager import Planner
from homesvc.home.menu import Menu
from homesvc.lab.figures import outcomes
from homesvc.lab.learned.lesson import Lesson
from homesvc.lab.recordings import Speaker
from homesvc.lab.trials import Trial
from homesvc.lab.voices import Voice


class Study(NamedTuple):
    axis: str
    columns: tuple[str, ...] = ("success", "words", "reward")
    fewest_speakers: int = 1
    every_amount: bool = False
    """Whether it needs a recogniser for each number of takes."""
    conditions: int = 0
    """If it needs no recordings, the number of its jobs. Otherwise each speaker is one job."""


STUDIES = {
    "adaptation": Study("takes", every_amount=True),
    "recogniser": Study("takes", ("error", "nce"), fewest_speakers=2, every_amount=True),
    "policies": Study("dialogues"),
    "transfer": Study("dialogues", fewest_speakers=2),
    "changing": Study("takes", fewest_speakers=2, every_amount=True),
    "trackers": Study("traits", ("accuracy", "l2", "lost"), fewest_speakers=2),
    "new-words": Study("inputs", ("accuracy", "slot_accuracy", "lost")),
    "learners": Study("condition", conditions=6),
}


@dataclass(frozen=True)
class Setting:
    menu: Menu
    language: str
    speakers: Sequence[Speaker]
    voices: Mapping[int, Sequence[Voice]]
    """The same speakers, in the same order, for each number of enrolled takes."""
    tasks: int
    seed: int
    effort: float = 1.0

    def seed_of(self, job: int) -> int:
        return 1000 * self.seed + job

    def lesson(self, speaker: int) -> Lesson:
        """With all the takes enrolled."""
        others = list(self.voices[max(self.voices)])
        voice = others.pop(speaker)
        return Lesson(self.menu, voice, others, self.language, self.seed_of(speaker), self.effort)

    def trial(self, job: int, voice: Voice, user: str = "cooperative") -> Trial:
        return Trial(self.menu, voice.words, voice.channel, user, self.tasks, self.seed_of(job))

    def test(
        self, job: int, voice: Voice, planner: Planner, user: str = "cooperative"
    ) -> dict[str, Array]:
        return outcomes(self.trial(job, voice, user).run(planner, voice.held_out))
