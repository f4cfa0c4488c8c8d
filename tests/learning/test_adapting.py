import io
import os
import time
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from rig import use, voice
from rig.box import TRAINING_SECONDS, Running, append, homesvc, objects, query_journal
from rig.servers import wait_for
from rig.use import SPEAKER

from homesvc.audio.synthesis import silence
from homesvc.daemon.keeper import Keeper
from homesvc.daemon.requests import Rollback
from homesvc.daemon.schedule import Schedule
from homesvc.daemon.service import open_daemon
from homesvc.home.errors import ModelError
from homesvc.home.folder import load_home
from homesvc.home.health import Health
from homesvc.learning.gate import chance
from homesvc.learning.history import read_history
from homesvc.learning.lesson import choose
from homesvc.learning.material import Saying, recent_sayings
from homesvc.learning.models import Models
from homesvc.learning.protocol import Offer
from homesvc.learning.versions import Versions
from homesvc.speech.adaptation import read_foreign, to_bytes
from homesvc.speech.recogniser import open_recogniser
from homesvc.speech.takes import Takes


def lineage(home):
    return Versions(home / SPEAKER).lineage(use.version(home))


def test_unlabelled_use_makes_the_changed_voice_better_understood(first_adapted):
    before, after, change = first_adapted
    assert (change["kind"], change["version"]) == ("adapted", use.version(after))
    assert change["tested"] >= 12

    def mean_chance(home):
        hear = open_recogniser(load_home(home)).recognise
        pairs = [(word, use.changed_take(word, n)) for word in use.WORDS for n in (20, 23)]
        return np.mean([chance(word, hear(sound).nbest) for word, sound in pairs])

    assert 1 - mean_chance(after) < (1 - mean_chance(before)) / 2


def test_with_nothing_new_the_model_stays_and_the_status_is_0(adapted_home, first_adapted):
    result = homesvc("--home", adapted_home, "adapt")
    assert (result.returncode, use.version(adapted_home)) == (0, first_adapted[2]["version"])
    assert "stays as it is" in result.stdout


def test_the_gate_refuses_a_model_with_two_words_swapped(adapted_home):
    use.live_in(adapted_home, tasks=4, first=10)
    with Keeper(home := load_home(adapted_home), Health()) as keeper:
        keeper.learner.label()
    model = open_recogniser(home).model
    order = [model.words.index({"on": "off", "off": "on"}.get(w, w)) for w in model.words]
    words = replace(model.word_models, means=model.word_models.means[:, order])
    offer = Offer(arrays=to_bytes(replace(model, word_models=words)), takes=[], turns={})
    change = Models(home).consider(offer)
    assert (change.kind, use.version(adapted_home)) == ("kept", model.version)
    assert set(change.worse) == {"on", "off"}


def test_rollback_returns_to_the_previous_model_or_a_named_one(adapted_home, first_adapted):
    first, adapted = use.version(first_adapted[0]), use.version(adapted_home)
    assert homesvc("--home", adapted_home, "rollback").returncode == 0
    assert use.version(adapted_home) == first
    assert "no earlier model" in homesvc("--home", adapted_home, "rollback").stderr
    assert "is kept" in homesvc("--home", adapted_home, "rollback", "../model").stderr
    assert adapted in homesvc("--home", adapted_home, "learning").stdout
    homesvc("--home", adapted_home, "rollback", adapted.upper())
    assert use.version(adapted_home) == adapted


def test_deleting_and_correcting_reach_the_model_and_end_its_old_versions(adapted_home):
    old = lineage(adapted_home)
    deleted, corrected = [turn for turn, word in old.turns.items() if word == "light"][:2]
    with use.open_journal(adapted_home) as journal:
        journal.delete(deleted)
        journal.correct(corrected, None)
    changes = objects(homesvc("--home", adapted_home, "adapt", "--json").stdout)
    assert changes[0]["kind"] == "rebuilt"
    kept = {turn: word for turn, word in old.turns.items() if turn != deleted}
    assert lineage(adapted_home).turns == kept | {corrected: None}
    assert not list((adapted_home / SPEAKER).rglob(f"{old.version}*"))


def test_enrolling_keeps_what_use_taught_but_not_a_replaced_sound(adapted_home):
    old, takes = lineage(adapted_home), Takes(adapted_home / SPEAKER)
    takes.add("tv", voice.take("tv"))
    takes.retire("off", 1, but=takes.add("off", voice.take("banana")))
    model, _ = Models(load_home(adapted_home)).rebuild()
    assert "tv" in model.words
    assert lineage(adapted_home).turns == {t: w for t, w in old.turns.items() if w != "off"}
    assert [one.version for one in Versions(adapted_home / SPEAKER).all()] == [model.version]


def test_a_guessed_label_that_is_plainly_wrong_is_dropped_and_a_persons_is_kept(adapted_home):
    def saying(name, source):
        return Saying(name, "off", source, 1, lambda: use.changed_take("light", 3))

    recogniser = open_recogniser(load_home(adapted_home))
    chosen = choose(recogniser, [saying("guess", "task"), saying("told", "caretaker")])
    assert [found.saying.id for found in chosen] == ["told"]


def test_recent_sayings_count_for_more(adapted_home):
    sayings = [s for s in recent_sayings(adapted_home / SPEAKER) if s.word == "house"]
    chosen = choose(open_recogniser(load_home(adapted_home)), sayings)
    weights = {found.saying.id: found.example.weight for found in chosen}
    assert weights[sayings[0].id] > weights[sayings[-1].id]


def test_a_damaged_recording_is_passed_over(adapted_home):
    ((turn, audio),) = query_journal(adapted_home, "SELECT id, audio FROM turns LIMIT 1")
    (adapted_home / SPEAKER / "journal" / audio).write_bytes(b"damaged")
    chosen = choose(
        open_recogniser(load_home(adapted_home)), recent_sayings(adapted_home / SPEAKER)
    )
    assert len(chosen) > 10
    assert turn not in [found.saying.id for found in chosen]


def spoil(name, change):
    def spoilt(arrays):
        file = io.BytesIO()
        np.savez(file, **(arrays | {name: change(arrays[name])}))
        return file.getvalue()

    return spoilt


def zeros_that_unpack_to_100_megabytes(arrays):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("window.npy", bytes(100_000_000))
    return file.getvalue()


@pytest.mark.parametrize(
    "make",
    [
        lambda arrays: b"no model",
        zeros_that_unpack_to_100_megabytes,
        spoil("words", lambda words: words.astype(object)),
        spoil("words", lambda words: words[::-1]),
        spoil("encoder", lambda _: "another"),
        spoil("window", lambda _: 10**9),
        spoil("word_models.means", lambda means: means[:, :-1]),
        spoil("word_models.means", lambda means: means * np.nan),
        spoil("gate.hidden", lambda hidden: hidden[1:]),
    ],
)
def test_a_foreign_model_must_be_plain_arrays_that_fit(first_adapted, make):
    own = open_recogniser(load_home(first_adapted[1]))
    assert read_foreign(to_bytes(own.model), own).version == own.model.version
    with pytest.raises(ModelError, match="refused"):
        read_foreign(make(dict(np.load(io.BytesIO(to_bytes(own.model))))), own)


def test_a_swap_in_the_middle_of_a_word_loses_neither_it_nor_the_dialogue(adapted_home):
    home, events, versions = load_home(adapted_home), [], [use.version(adapted_home)]
    first = query_journal(adapted_home, "SELECT max(number) FROM turns")[0][0]

    def sound(daemon):
        house = voice.take("house")
        yield voice.hiss(silence(1))
        yield house[: len(house) // 2]
        list(daemon.answer(Rollback()))
        versions.append(use.version(adapted_home))
        yield house[len(house) // 2 :]
        yield voice.hiss(silence(1))
        list(daemon.answer(Rollback(version=versions[0])))  # This one must wait for sleep.
        for word in ("light", "on"):
            yield np.concatenate([voice.take(word), voice.hiss(silence(1))])
        yield from [silence(1)] * 25
        yield np.concatenate([house, voice.hiss(silence(1))])

    with open_daemon(home, "recording", None, events.append) as daemon:
        daemon.run(sound(daemon))
    assert [event.goal for event in events if event.event == "action"] == [("light", "on")]
    turns = query_journal(adapted_home, f"SELECT word, model FROM turns WHERE number > {first}")
    new, old = versions
    assert turns == [("house", old), ("light", old), ("on", old), ("house", new)]


def age(path, hours):
    os.utime(path, (time.time() - 3600 * hours,) * 2)


def test_a_listening_daemon_learns_by_itself_and_uses_the_result(small_home, pulse):
    old = use.version(small_home)
    use.live_in(small_home)
    age(small_home / SPEAKER / "model.npz", 48)
    # A null sink gives only zeros, and the box is deaf for a moment each time that it reopens it.
    append(small_home / "config.toml", "[audio]\nmuted_after = 0")
    with Running("--home", small_home, "run", "--json", variables=pulse.variables) as daemon:
        daemon.wait_for_text("The model has learned", seconds=TRAINING_SECONDS)
        wait_for((small_home / SPEAKER / "versions/last-night").exists)
        pulse.play(np.concatenate([silence(1), use.changed_take("house", 30), silence(1)]))
        wait_for(lambda: daemon.events("heard"))
    newest = query_journal(small_home, "SELECT model FROM turns ORDER BY number DESC LIMIT 1")
    assert newest == [(use.version(small_home),)] != [(old,)]


@pytest.mark.parametrize("why", ["not the hour", "talking", "switched off", "rolled back"])
def test_the_schedule_holds_back(adapted_home, why):
    use.live_in(adapted_home, tasks=4, first=10)
    hour = (time.localtime().tm_hour + 12) % 24
    append(adapted_home / "config.toml", f"[learning]\nhour = {hour}")
    if why == "switched off":
        append(adapted_home / "config.toml", "nightly = false")
    if why == "rolled back":
        Models(load_home(adapted_home)).roll_back(None)
    age(adapted_home / SPEAKER / "model.npz", 12 if why == "not the hour" else 48)
    history = read_history(adapted_home / SPEAKER)
    with Keeper(load_home(adapted_home), Health()) as keeper:
        Schedule(keeper, idle=lambda: why != "talking").go_round()
    assert read_history(adapted_home / SPEAKER) == history
    night_came = (adapted_home / SPEAKER / "versions/last-night").exists()
    assert night_came == (why in ("switched off", "rolled back"))


def test_erase_leaves_no_sound_row_or_model_and_ends_consent(adapted_home):
    homesvc("--home", adapted_home, "consent", "give", "research", "--by", "Sam")
    assert homesvc("--home", adapted_home, "erase", stdin="n\n").returncode != 0
    assert lineage(adapted_home)
    assert homesvc("--home", adapted_home, "erase", "--yes").returncode == 0
    files = [path for path in (adapted_home / SPEAKER).rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".toml", ".sqlite", ".json"}
    assert not any(b'"word":"light"' in path.read_bytes() for path in files)
    assert "research: no consent" in homesvc("--home", adapted_home, "consent").stdout
