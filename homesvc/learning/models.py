"""Every change of a home's model: building it, adapting it, and going back."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Literal

from homesvc.home.errors import HomesvcError, ModelError
from homesvc.home.folder import Home
from homesvc.learning.adapting import Build, build, compare, propose
from homesvc.learning.gate import TOO_FEW, Verdict
from homesvc.learning.history import Change, Kind, record_change
from homesvc.learning.material import Material, Saying, named_sayings, recent_sayings, take_names
from homesvc.learning.protocol import Offer
from homesvc.learning.versions import Lineage, Versions
from homesvc.speech.adaptation import read_foreign, to_bytes
from homesvc.speech.encoder import encoder_folder, open_encoder
from homesvc.speech.extending import with_new_words
from homesvc.speech.model import Model, StaleModelError, load_model, model_path
from homesvc.speech.recogniser import open_recogniser
from homesvc.speech.takes import Takes
from homesvc.speech.training import Progress


class Models:
    """Each step leaves a whole model in use, wherever the power is cut."""

    def __init__(self, home: Home, progress: Progress = lambda stage, share: None) -> None:
        self._home, self._folder, self._progress = home, home.speaker_folder, progress
        self._versions = Versions(home.speaker_folder)

    def rebuild(self, kind: Literal["enrolled", "rebuilt"] = "enrolled") -> tuple[Model, Change]:
        """From the takes as they now are, and from what is left of the sayings that it knew."""
        old = self._in_use()
        lineage = self._versions.lineage(old.version) if old else None
        names, material = self._material(
            named_sayings(self._folder, [*lineage.turns] if lineage else [])
        )
        self._progress("Preparing the encoder", 0)
        encoder = open_encoder(self._home.config.encoder, encoder_folder(self._home))
        guide = old if old and old.encoder == encoder.checksum else None
        new = build(encoder, material, guide, self._progress)
        self._adopt(new, old, names)
        takes = sum(map(len, material.takes.values()))
        summary = f"The model was built from {takes} takes"
        summary += f" and {len(new.learned)} recordings of use." if new.learned else "."
        if kind == "rebuilt":
            summary += " It leaves out what was deleted, and follows what was corrected."
        return new.model, self._record(kind, new.model, summary)

    def extend(self) -> Change | None:
        """Make a few just-enrolled words work in seconds. `rebuild` must follow."""
        try:
            old = open_recogniser(self._home)
        except ModelError:
            return None
        if Takes(self._folder).paths().keys() <= set(old.model.forms):
            return None
        names, material = self._material(())
        if (model := with_new_words(old.encoder, old.model, material.takes)) is None:
            return None
        was = self._lineage(old.model)
        arrays, takes = to_bytes(model), was.takes | names
        self._versions.add(model.version, arrays, was.version, takes, was.turns, stopgap=True)
        self._versions.use(model.version)
        summary = "The new words work already, and will be heard better in a moment."
        return Change(at=time.time(), kind="enrolled", version=model.version, summary=summary)

    def refresh(self) -> Change | None:
        """Rebuild a model that is unusable, or that holds what was since deleted or corrected."""
        try:
            lineage = self._lineage(open_recogniser(self._home).model)
        except StaleModelError:
            return self.rebuild()[1]
        labels = named_sayings(self._folder, [*lineage.turns])
        corrected = any(s.vouched and s.word != lineage.turns[s.id] for s in labels)
        if corrected or not self._versions.unspoilt([lineage]):
            return self.rebuild("rebuilt")[1]
        behind = lineage.stopgap or lineage.takes != take_names(self._folder)
        return self.rebuild()[1] if behind else None

    def adapt(self) -> Change:
        old = open_recogniser(self._home)
        names, material = self._material(recent_sayings(self._folder))
        new, verdict = propose(old, self._lineage(old.model).turns, material, self._progress)
        if new is None:
            summary = f"The model stays as it is, as {verdict.objection}."
            return self._record("kept", old.model, summary, verdict)
        self._adopt(new, old.model, names)
        summary = f"The model has learned from {len(new.learned)} recordings of use."
        return self._record("adapted", new.model, f"{summary} {_compared(verdict)}", verdict)

    def consider(self, offer: Offer) -> Change | None:
        """Use a hub's model if it passes the gate. None if it cannot be judged, or was before."""
        old = open_recogniser(self._home)
        new = Build(read_foreign(offer.arrays, old), offer.turns)
        if self._versions.lineage(new.model.version):
            return None
        self._progress("Testing the hub's model", 0)
        names, material = self._material(recent_sayings(self._folder))
        verdict = compare(old, self._lineage(old.model).turns, new, material)
        if verdict is TOO_FEW:
            return None
        if verdict.objection:
            summary = f"The hub's model is not used, as {verdict.objection}."
            return self._record("kept", old.model, summary, verdict)
        self._adopt(new, old.model, names)
        summary = f"The hub's model is now in use. {_compared(verdict)}"
        return self._record("from hub", new.model, summary, verdict)

    def roll_back(self, version: str | None) -> Change:
        """With no version, to the one that this replaced, or else the one before it."""
        old = open_recogniser(self._home) if version is None else None
        kept = {one.version: one for one in self._versions.unspoilt(self._versions.all())}
        if old:
            now = self._lineage(old.model)
            earlier = [name for name, one in kept.items() if one.number < now.number]
            if not earlier:
                raise HomesvcError("There is no earlier model to return to.")
            version = now.replaced if now.replaced in earlier else earlier[0]
        if version is None or version not in kept:
            raise HomesvcError(
                f'No model "{version}" is kept. To see those that are, run: homesvc learning'
            )
        model = load_model(self._versions.path(version))
        if (
            model.encoder
            != open_encoder(self._home.config.encoder, encoder_folder(self._home)).checksum
        ):
            raise HomesvcError(f"The model {version} was made with another encoder.")
        self._versions.use(version)
        self._versions.sweep(version)
        summary = f"The earlier model {version} is in use again."
        if missing := Takes(self._folder).counts().keys() - set(model.words):
            summary += f" Until it is rebuilt, it does not know: {', '.join(sorted(missing))}."
        return self._record("rolled back", model, summary)

    def sweep(self) -> None:
        model = self._in_use()
        self._versions.sweep(model.version if model else None)

    def _in_use(self) -> Model | None:
        with suppress(StaleModelError):
            return load_model(model_path(self._home))
        return None

    def _lineage(self, model: Model) -> Lineage:
        """A model that was copied here without its versions is taken to know just the takes."""
        return self._versions.lineage(model.version) or self._versions.add(
            model.version, to_bytes(model), None, take_names(self._folder), {}
        )

    def _material(self, sayings: Sequence[Saying]) -> tuple[frozenset[str], Material]:
        store, names = Takes(self._folder), take_names(self._folder)
        if not (takes := store.read()):
            speaker = self._home.config.speaker
            raise ModelError(f"{speaker} has no takes of any word. Run: homesvc enrol")
        wake_word = self._home.profile.wake_word
        material = Material(takes, store.read_background(), wake_word, sayings)
        return names | take_names(self._folder), material

    def _adopt(self, new: Build, old: Model | None, takes: frozenset[str]) -> None:
        version, replaced = new.model.version, old.version if old else None
        self._versions.add(version, to_bytes(new.model), replaced, takes, new.learned)
        self._versions.use(version)
        self._versions.sweep(version)

    def _record(
        self, kind: Kind, model: Model, summary: str, verdict: Verdict | None = None
    ) -> Change:
        figures = asdict(verdict or TOO_FEW)
        del figures["objection"]
        change = Change(
            at=time.time(), kind=kind, version=model.version, summary=summary, **figures
        )
        if verdict is not TOO_FEW:
            record_change(self._folder, change)
        return change


def _compared(verdict: Verdict) -> str:
    return (
        f"Of {verdict.tested} recent words that it was tested on, {verdict.right_after:.0%} were "
        f"right, against {verdict.right_before:.0%} before."
    )
