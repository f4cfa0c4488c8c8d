import numpy as np
import pytest
from rig import use, voice
from rig.box import append, query_journal

from homesvc.daemon.lock import reach
from homesvc.daemon.requests import Tidy
from homesvc.home.errors import HomesvcError
from homesvc.home.folder import load_home
from homesvc.journal.consent import Consents
from homesvc.speech.takes import Takes

SOUNDS = [np.random.default_rng(0).uniform(-1, 1, 4000).astype(np.float32)] * 3
DAY = 86_400


def prune(home, settings, days):
    with use.open_journal(home) as journal:
        for number, _ in enumerate(days):
            use.converse(journal, "house light on", number, SOUNDS)
        times = [(day * DAY, number + 1) for number, day in enumerate(days)]
        journal.change(
            lambda d: d.executemany("UPDATE dialogues SET at = ? WHERE number = ?", times)
        )
    append(home / "config.toml", f"[learning]\n{settings}")
    with reach(load_home(home)) as ask:
        list(ask(Tidy()))
    files = {path.name for path in (home / use.SPEAKER / "journal").rglob("*.flac")}
    rows = query_journal(home, "SELECT number, id || '.flac' FROM turns WHERE audio NOT NULL")
    assert files == {name for _, name in rows}
    return sorted(number for number, _ in rows)


def test_the_quota_drops_the_oldest_sound_and_never_a_take(home):
    take = Takes(home / use.SPEAKER).add("on", voice.take("on"))
    assert prune(home, "journal_megabytes = 0.05", days=[1, 2, 3]) == [6, 7, 8, 9]
    assert take.exists()
    assert query_journal(home, "SELECT count(*) FROM turns") == [(9,)]


def test_old_dialogues_leave_with_their_sound(home):
    assert prune(home, "journal_days = 10", days=[0, 6, 12]) == [4, 5, 6, 7, 8, 9]


def test_a_clock_that_jumps_by_years_empties_nothing(home):
    assert len(prune(home, "journal_days = 30", days=[0, 1, 20_000])) == 9


def test_sound_whose_row_a_power_cut_undid_is_not_kept_for_ever(home):
    with use.open_journal(home) as journal:
        use.converse(journal, "house light on", 0, SOUNDS)
        journal.change(lambda database: database.execute("DELETE FROM turns WHERE number = 3"))
    draft = next(journal.folder.glob("audio/*")) / ".draft-cut"
    draft.touch()
    assert prune(home, "", days=[]) == [1, 2]
    assert not draft.exists()


def test_consent_is_off_until_given_and_separate_for_each_purpose(tmp_path):
    consents = Consents(tmp_path)
    assert consents.history() == []
    with pytest.raises(HomesvcError, match="Name who"):
        consents.give("hub", "  ")
    first = consents.give("hub", " Sam  Lee ")
    assert (consents.current("hub").by, consents.current("research")) == ("Sam Lee", None)
    assert consents.withdraw("hub", "Alex")
    assert consents.current("hub") is None
    assert consents.give("hub", "Sam").pseudonym != first.pseudonym
    assert [consent.withdrawn_by for consent in consents.history()] == ["Alex", None]


def test_a_damaged_record_is_no_consent(tmp_path):
    Consents(tmp_path).give("hub", "Sam")
    (tmp_path / "consent/hub.json").write_text("{")
    assert Consents(tmp_path).current("hub") is None
