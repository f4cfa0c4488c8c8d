"""Training and running `dqn`, `a2c` and `a2cer`."""

from homesvc.dialogue.manager import Manager, Situation
from homesvc.lab.learned.deep import LEARNERS, greedy, perceptron
from homesvc.lab.learned.journalled import replay
from homesvc.lab.learned.lesson import Lesson
from homesvc.lab.learned.manager import Arrays, LearnedManager, sometimes_random
from homesvc.lab.learned.practice import SITTING
from homesvc.lab.learned.reinforcement import by_outcome, reinforce
from homesvc.lab.learned.rules import FocusTracker, Rule
from homesvc.lab.learned.slot_recipes import depth_of, gatherer, slot_tracking
from homesvc.lab.learned.weights import restore, seeded, to_arrays

_DEMONSTRATIONS, _DIALOGUES = 500, 3000


def train(name: str, lesson: Lesson) -> Arrays:
    gather, rng = gatherer(lesson), lesson.rng()
    shown = gather(sometimes_random(Rule(), 0.1, rng), lesson.scaled(_DEMONSTRATIONS))
    shape = shown[0].features.shape[1], shown[0].allowed.shape[1]
    with seeded(lesson.seed):
        learner = LEARNERS[name](*shape, rng)
    learner.imitate(shown)
    situation = lesson.situation(lesson.voice)
    lived = replay(lesson.logged, situation, slot_tracking(FocusTracker)(situation))
    kept = [episode for dialogue in lived for episode in by_outcome(dialogue)]
    learner.keep(kept)
    reinforce(learner, gather, lesson.scaled(_DIALOGUES), SITTING)
    about = {"depth": depth_of(lesson), "shape": shape, "replayed": len(kept)}
    return about | to_arrays(learner.network)


def start(arrays: Arrays, situation: Situation) -> Manager:
    network = perceptron(*map(int, arrays["shape"]))
    restore(network, arrays)
    tracking = slot_tracking(FocusTracker, int(arrays["depth"]))
    return LearnedManager(situation, tracking, greedy(network))
