"""From the stream of sound to the panel: the listener, kept deaf to the box's own voice."""

from collections.abc import Collection, Iterator

from homesvc.audio.samples import RATE, Samples
from homesvc.daemon.own_voice import OwnVoice
from homesvc.daemon.panel import Panel
from homesvc.daemon.prompts import Prompter
from homesvc.daemon.recent import Tail
from homesvc.speech.listener import Listener
from homesvc.speech.recogniser import Recogniser
from homesvc.speech.waking import Utterance


class Ear:
    """Used under the panel's floor. `now` is the daemon's time, at the end of the sound so far."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self._own_voice, self._tail = OwnVoice(), Tail()
        self._model: tuple[Recogniser | None, str, Collection[str]] | None = None
        self._listening: tuple[Recogniser, Listener] | None = None
        self._origin = 0.0
        """The daemon's time at the start of the listener's stream."""

    @property
    def open(self) -> bool:
        return self._listening is not None

    @property
    def _prompter(self) -> Prompter | None:
        return self._panel.exchange.setting.prompter

    def tune(
        self, recogniser: Recogniser | None, wake_word: str, openers: Collection[str], now: float
    ) -> None:
        """If nothing has changed, the listener carries on."""
        if self._model and self._model[0] is recogniser and self._model[1:] == (wake_word, openers):
            return
        self._model, self._origin = (recogniser, wake_word, openers), now
        self._listening = None
        if recogniser:
            self._listening = recogniser, recogniser.listen(wake_word, openers)

    def hear(self, block: Samples, now: float) -> None:
        if self._prompter:
            block = self._own_voice.clean(now - len(block) / RATE, block, self._prompter.recent)
        self._tail.add(block)
        self._feed(block, now)

    def hear_again(self, now: float) -> None:
        """A new listener hears the last seconds, so that a word under way is not lost."""
        if self.open and len(sound := self._tail.take()):
            self._origin -= len(sound) / RATE
            self._feed(sound, now)

    def skip(self, seconds: float) -> None:
        self._origin += seconds
        if seconds:
            self._tail.take()

    def flush(self, now: float) -> None:
        if self._listening:
            self._answer(self._listening[1].flush(), now)

    def _feed(self, sound: Samples, now: float) -> None:
        assert self._listening
        self._listening[1].live = self._panel.live
        self._answer(self._listening[1].feed(sound), now)

    def _answer(self, utterances: Iterator[Utterance], now: float) -> None:
        assert self._listening
        (recogniser, listener), origin = self._listening, self._origin
        for utterance in utterances:
            heard = (utterance.recognition, utterance.samples)
            span = (origin + utterance.start, origin + utterance.end)
            prompts = self._prompter.recent if self._prompter else ()
            if said := self._own_voice.screen(heard, *span, prompts, recogniser.recognise):
                # With a microphone, a prompt starts now, however far behind the listener is.
                t = now if self._prompter else origin + utterance.t
                turn = self._panel.hear(*said, t)
                if turn and turn.addressed:
                    self._tail.take()
                    self._panel.exchange.close_answer(turn.belief, t)
            listener.live = self._panel.live
