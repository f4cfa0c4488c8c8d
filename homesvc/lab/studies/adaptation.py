"""Dialogue against the amount of adaptation data (Casanueva 2017, section 3.4)."""

from collections.abc import Mapping, Sequence

from homesvc.home.events import HeldOut
from homesvc.lab.figures import Measure, outcomes
from homesvc.lab.studies.setting import Setting
from homesvc.lab.voices import Voice


def systems(
    speaker: int, takes: int, voices: Mapping[int, Sequence[Voice]]
) -> dict[str, tuple[str, tuple[HeldOut, ...]]]:
    """Each system's manager, and the lists that its observation model is made from."""
    own, unadapted = voices[takes][speaker], voices[min(voices)][speaker]
    others = tuple(
        take
        for number, voice in enumerate(voices[takes])
        if number != speaker
        for take in voice.known
    )
    chosen = {
        "threshold": ("threshold", ()),
        "tree SD": ("tree", own.known),
        "tree SD not adapted": ("tree", unadapted.known),
        "tree SI": ("tree", others),
        "tree SI+SD": ("tree", others + own.held_out),
        "goal": ("goal", own.held_out),
    }
    alone = len(voices[takes]) == 1
    return {name: system for name, system in chosen.items() if not (alone and "SI" in name)}


def run(setting: Setting, speaker: int) -> list[Measure]:
    return [
        Measure(name, takes, outcomes(setting.trial(speaker, voices[speaker]).run(*system)))
        for takes, voices in setting.voices.items()
        for name, system in systems(speaker, takes, setting.voices).items()
    ]
