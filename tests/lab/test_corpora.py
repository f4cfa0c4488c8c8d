import numpy as np
import pytest
from rig import voice

from homesvc.cli.experiments import import_corpus
from homesvc.home.errors import RecordingError

SOUND = voice.hiss(np.zeros(4000, np.float32))


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.flac"))


def test_uaspeech_gives_one_take_for_each_block_of_a_repeated_word(tmp_path):
    for name in (
        "B1_D3_M5",
        "B1_D3_M6",
        "B2_D3_M5",
        "B1_C12_M5",
        "B3_LA_M5",
        "B1_CW7_M5",
        "B1_UW1_M5",
    ):
        voice.write(tmp_path / f"corpus/audio/F02/F02_{name}.wav", SOUND)
    import_corpus("uaspeech", tmp_path / "corpus", tmp_path / "out")
    assert listing(tmp_path / "out/F02") == [
        "command-12/b1.flac",
        "letter-a/b3.flac",
        "three/b1.flac",
        "three/b2.flac",
        "word-7/b1.flac",
    ]


def test_two_versions_of_a_corpus_or_none_are_refused(tmp_path):
    with pytest.raises(RecordingError, match="no recordings"):
        import_corpus("torgo", tmp_path, tmp_path / "out")
    for version in ("original", "normalized"):
        voice.write(tmp_path / version / "F02/F02_B1_D3_M5.wav", SOUND)
    with pytest.raises(RecordingError, match="only one version"):
        import_corpus("uaspeech", tmp_path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_torgo_gives_single_words_and_names_a_broken_file(tmp_path, capsys):
    session = tmp_path / "corpus/M01/Session2_3"
    (session / "prompts").mkdir(parents=True)
    prompts = ["Yes \r\n", "left", "xxx", "[relax your mouth]", "We went.", "input/a.jpg", "up"]
    for number, prompt in enumerate(prompts):
        (session / f"prompts/{number:04}.txt").write_text(prompt)
        voice.write(session / f"wav_arrayMic/{number:04}.wav", SOUND)
    voice.write(session / "wav_headMic/0000.wav", SOUND)
    (session / "wav_arrayMic/0006.wav").write_bytes(b"")
    import_corpus("torgo", tmp_path / "corpus", tmp_path / "out")
    assert listing(tmp_path / "out/M01") == [
        "left/Session2_3-0001.flac",
        "yes/Session2_3-0000.flac",
    ]
    assert "0006.wav" in capsys.readouterr().err
