"""Models that a hub builds, on its own and on PostgreSQL, S3 and Dask."""

import os
import shutil
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
from rig import use, voice
from rig.box import TRAINING_SECONDS, append, homesvc, objects
from rig.hub import S3, Hub, Postgres, Scheduler, Worker
from rig.servers import wait_for
from sqlalchemy import func, select

from homesvc.daemon.lock import reach
from homesvc.daemon.requests import Share
from homesvc.home.folder import init_home, load_home
from homesvc.hub.database import connect, loans, models, people
from homesvc.journal.consent import Consents
from homesvc.speech.takes import Takes


@pytest.fixture
def small_home(tmp_path_factory, first_enrolled_home, tmp_path):
    return shutil.copytree(use.small_home(tmp_path_factory, first_enrolled_home), tmp_path / "box")


def join(home, hub, name, *purposes):
    shutil.copytree(home / "encoder", hub.data / "encoder", dirs_exist_ok=True)
    append(
        home / "config.toml",
        f'[hub]\nurl = "{hub.url}"\ntoken = "{hub.manage("add", "box", name)}"',
    )
    for purpose in purposes:
        Consents(home / use.SPEAKER).give(purpose, "Sam")
    share(home)


def share(home):
    with reach(load_home(home)) as ask:
        list(ask(Share()))


def read(engine, query):
    with engine.connect() as database:
        return database.execute(query).all()


def wait_until_built(engine):
    waiting = select(people.c.id).where(people.c.complete, people.c.built < people.c.revision)
    wait_for(lambda: not read(engine, waiting), TRAINING_SECONDS)


def test_postgresql_s3_and_dask_build_a_model_that_the_box_adopts(small_home, short_folder):
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres(short_folder / "postgres"))
        s3 = stack.enter_context(S3(short_folder / "s3"))
        scheduler = stack.enter_context(Scheduler(short_folder / "scheduler"))
        workers = [Worker(short_folder / name, scheduler, s3.variables) for name in "ab"]
        for worker in workers:
            stack.enter_context(worker)
        parts = {"database": postgres.url, "storage": s3.url, "dask": scheduler.url}
        hub = stack.enter_context(Hub(short_folder / "hub", s3.variables, settle=2, **parts))
        engine = connect(postgres.url)
        stack.callback(engine.dispose)

        turns = use.live_in(small_home)
        join(small_home, hub, "a", "hub")
        assert len(s3.files.find("voices")) == len(turns) + len(use.WORDS) + 1
        wait_for(lambda: read(engine, select(people.c.id).where(people.c.leased > 0)))
        workers[0].stop()
        wait_until_built(engine)
        assert read(engine, select(models.c.turns))[0].turns

        # Only words that the hub has not heard can test its model.
        use.live_in(small_home, tasks=4, first=10)
        (change,) = objects(homesvc("--home", small_home, "adapt", "--json").stdout)
        assert (change["kind"], change["version"]) == ("from hub", use.version(small_home))

        homesvc("--home", small_home, "consent", "withdraw", "hub")
        assert s3.files.find("voices") == read(engine, select(models.c.person)) == []


def test_a_newcomer_borrows_only_with_consent_and_a_killed_build_is_done_again(
    small_home, tmp_path
):
    lenders = [tmp_path / "agrees", tmp_path / "refuses"]
    for lender in lenders:
        init_home(lender)
        (lender / "encoder").mkdir()
        for word in ("on", "off"):
            Takes(lender / use.SPEAKER).add(word, voice.take(word, 2))
    with Hub(tmp_path / "hub", workers=0) as hub:
        join(lenders[0], hub, "agrees", "hub", "research")
        join(lenders[1], hub, "refuses", "hub")
        join(small_home, hub, "new", "hub")
        engine = connect(f"sqlite:///{hub.data}/hub.sqlite")
        with engine.begin() as database:  # Their own models would only cost time.
            database.execute(people.update().where(people.c.box != "new").values(due=2e10))
        hub.stop()
        hub.environment["HOMESVC_HUB_WORKERS"] = "1"
        hub.start()

        def children():
            files = Path(f"/proc/{hub.process.pid}/task").glob("*/children")
            return [int(pid) for file in files for pid in file.read_text().split()]

        os.kill(wait_for(children)[0], signal.SIGKILL)
        wait_for(lambda: read(engine, select(models.c.person)), TRAINING_SECONDS)
        assert "The worker died" in hub.output
        lent = select(people.c.box).join(loans, loans.c.lender == people.c.id)
        assert read(engine, lent) == [("agrees",)]

        Consents(lenders[0] / use.SPEAKER).withdraw("research")
        share(lenders[0])
        assert read(engine, select(func.count()).select_from(models)) == [(0,)]
        assert read(engine, select(people.c.built).where(people.c.box == "new")) == [(-1,)]
        engine.dispose()
