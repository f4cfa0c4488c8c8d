import csv
import json
import subprocess

import numpy as np
import pytest
import soundfile
from rig import use, voice
from rig.box import homesvc, query_journal

from homesvc.home.folder import init_home, load_home
from homesvc.journal.consent import Consents
from homesvc.lab.recordings import find_speaker
from homesvc.learning import export
from homesvc.speech.takes import Takes


def consenting_home(folder):
    init_home(folder)
    for word in ("house", "light", "on", "off", "yes", "no", "back"):
        for number in range(2):
            Takes(folder / use.SPEAKER).add(word, voice.take(word, number))
    Takes(folder / use.SPEAKER).add_background(voice.talk())
    turns = use.live_in(folder, tasks=2)
    assert not homesvc("--home", folder, "consent", "give", "research", "--by", "Sam").returncode
    return folder, turns


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """14 takes and 6 turns, of which one is no word and one has a formula in a cell."""
    folder = tmp_path_factory.mktemp("export")
    home, turns = consenting_home(folder / "home")
    with use.open_journal(home) as journal:
        journal.correct(turns[0], None)
        journal.change(lambda database: database.execute("UPDATE turns SET model = '=1+1'"))
    result = homesvc("--home", home, "export", folder / "it's out")
    assert "Utterances: 20. With sound: 19. With a trusted label too: 19." in result.stdout
    return folder / "it's out"


def table(folder):
    with (folder / "turns.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_lhotse_loads_it(exported):
    import lhotse

    recordings = lhotse.load_manifest(exported / "lhotse/recordings.jsonl")
    supervisions = lhotse.load_manifest(exported / "lhotse/supervisions.jsonl")
    lhotse.validate_recordings_and_supervisions(recordings, supervisions, read_data=True)
    cuts = lhotse.CutSet.from_manifests(recordings, supervisions)
    (cut,) = [
        c
        for c in cuts
        if (c.supervisions[0].text, c.supervisions[0].label_source) == ("off", "task")
    ]
    assert cut.load_audio()[0] == pytest.approx(use.changed_take("off", 1), abs=1e-4)
    assert len(cuts) == 19


def test_the_kaldi_folder_is_sorted_and_lhotse_reads_its_sound(exported):
    from lhotse.kaldi import load_kaldi_data_dir

    for name in ("wav.scp", "text", "utt2spk", "spk2utt", "utt2dur"):
        subprocess.run(["sort", "-cu", exported / "kaldi" / name], env={"LC_ALL": "C"}, check=True)
    recordings, supervisions, _ = load_kaldi_data_dir(exported / "kaldi", 16000)
    assert len(supervisions) == 19
    assert np.abs(recordings[0].load_audio()).max() > 0.05


def test_datasets_loads_it_as_an_audio_folder(exported, tmp_path, monkeypatch):
    """Streamed and not decoded, as anything more needs torchcodec and FFmpeg."""
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    loaded = datasets.load_dataset(str(exported), split="train", streaming=True)
    assert isinstance(loaded.features["audio"], datasets.Audio)
    rows = [row for table in loaded.with_format("arrow") for row in table.to_pylist()]
    assert len(rows) == 19
    assert all(f"/{row['text']}/" in row["audio"]["path"] for row in rows)
    assert soundfile.info(rows[0]["audio"]["path"]).samplerate == 16000


def test_the_table_tells_each_turn_and_keeps_a_formula_as_text(exported):
    last = table(exported)[-1]
    assert (last["label"], last["label_source"], last["decision"]) == ("off", "task", "act")
    assert json.loads(last["actions"]) == [{"goal": "light off", "outcome": "sent"}]
    assert json.loads(last["nbest"]) == [{"word": "off", "p": 0.95}]
    assert last["model"] == "'=1+1"


def test_its_times_do_not_show_the_rhythm_of_the_persons_day(exported):
    assert [float(row["t"]) for row in table(exported) if row["t"]] == [0, 1, 2, 0, 1, 2]


def test_what_is_deleted_during_an_export_is_wiped_at_once(home, tmp_path, monkeypatch):
    def delete_midway(folder, items):
        next(items)
        journal.change(lambda database: database.execute("UPDATE turns SET word = 'a-secret'"))
        journal.delete(*turns)
        return b"".join(path.read_bytes() for path in journal.folder.glob("journal.sqlite*"))

    turns = use.live_in(home, tasks=1)
    Consents(home / use.SPEAKER).give("research", "Sam")
    monkeypatch.setattr(export, "describe", delete_midway)
    with use.open_journal(home) as journal:
        assert b"a-secret" not in export.export(home / use.SPEAKER, tmp_path / "out")


def test_it_names_nobody_and_warns_that_a_voice_does(exported):
    texts = [path.read_text() for path in exported.rglob("*.*l")] + [str(table(exported))]
    assert not any(name in text for name in ("example", "Sam") for text in texts)
    assert "a voice still identifies a person" in (exported / "README.md").read_text()
    assert exported.stat().st_mode & 0o77 == 0


def test_the_lab_reads_a_speakers_folder(exported, home):
    (folder,) = exported.glob("audio/p*")
    assert len(find_speaker(folder, load_home(home).menu).takes["light"]) == 4


def test_exporting_again_drops_what_was_deleted_and_withdrawal_ends_it(tmp_path):
    home, turns = consenting_home(tmp_path / "home")
    homesvc("--home", home, "export", tmp_path / "out")
    assert list(tmp_path.glob(f"out/**/*{turns[0]}*"))
    with use.open_journal(home) as journal:
        journal.delete(turns[0])
    homesvc("--home", home, "export", tmp_path / "out")
    assert not list(tmp_path.glob(f"**/*{turns[0]}*"))
    assert len(table(tmp_path / "out")) == 14 + len(query_journal(home, "SELECT 1 FROM turns"))

    assert "holds other files" in homesvc("--home", home, "export", home).stderr
    homesvc("--home", home, "consent", "withdraw", "research")
    homesvc("--home", home, "consent", "give", "hub", "--by", "Sam")
    assert "no consent for research" in homesvc("--home", home, "export", tmp_path / "new").stderr
    assert not (tmp_path / "new").exists()
