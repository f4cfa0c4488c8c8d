"""Requests that a working box would not send."""

import io
import secrets
import uuid
from datetime import UTC, datetime

import httpx2
import numpy as np
import pytest
import soundfile
from sqlalchemy import select

from homesvc.audio.files import encode_flac
from homesvc.hub import api
from homesvc.hub.database import people
from homesvc.hub.members import Member
from homesvc.hub.site import RefusalError
from homesvc.journal.items import Item
from homesvc.learning.protocol import Agreement, Batch, Deletions, Parcel, Person, Roll


class Caller:
    def __init__(self, url, token):
        self._url, self._headers = url, {"Authorization": f"Bearer {token}"}
        self.pseudonym = f"p{secrets.token_hex(6)}"

    def send(self, method, path, body=b""):
        content = body if isinstance(body, bytes) else body.model_dump_json()
        url = f"{self._url}/v1/{path}"
        return httpx2.request(method, url, content=content, headers=self._headers, trust_env=False)

    def call_roll(self):
        agreement = Agreement(pseudonym=self.pseudonym, given=datetime.now(UTC))
        return self.send("PUT", "people", Roll(people=[Person(hub=agreement, research=None)]))

    def upload(self, *parcels):
        return self.send("POST", f"people/{self.pseudonym}/items", Batch(parcels=parcels))


def parcel(frames=800, flac=None, kind="turn"):
    noise = np.random.default_rng(0).uniform(-1, 1, frames).astype(np.float32)
    item = Item(id=uuid.uuid4().hex, kind=kind, at=0, frames=frames)
    return Parcel.of(item, flac or encode_flac(noise))


def sound(frames, rate=16000, kind="FLAC"):
    file = io.BytesIO()
    soundfile.write(file, np.zeros(frames), rate, format=kind)
    return file.getvalue()


@pytest.fixture
def box(idle_hub, token):
    caller = Caller(idle_hub.url, token("box", "a"))
    assert caller.call_roll().status_code == 200
    return caller


def person(inside, box):
    with inside.engine.connect() as database:
        return database.execute(select(people).where(people.c.pseudonym == box.pseudonym)).one()


def test_an_upload_that_is_repeated_changes_nothing(box, inside):
    first = parcel()
    box.upload(first, first)
    before = person(inside, box)
    assert box.upload(first).json() == {"refused": {}}
    assert (before.revision, person(inside, box)) == (1, before)


def test_a_delayed_upload_does_not_undo_a_deletion(box, inside):
    late = parcel()
    box.send("POST", f"people/{box.pseudonym}/deletions", Deletions(turns=[late.item.id]))
    assert box.upload(late).status_code == 200
    assert not list(inside.site.folder.rglob(f"{late.item.id}*"))


def test_each_token_reaches_only_its_own(box, idle_hub, token):
    other = Caller(idle_hub.url, token("box", "b"))
    researcher = Caller(idle_hub.url, token("researcher", "r"))
    other.pseudonym = researcher.pseudonym = box.pseudonym
    assert other.upload(parcel()).status_code == 404
    assert other.send("GET", f"people/{box.pseudonym}/model").status_code == 404
    assert other.call_roll().status_code == 409
    assert box.send("GET", "study").status_code == 403
    assert researcher.upload(parcel()).status_code == researcher.call_roll().status_code == 403
    assert researcher.send("GET", f"study/{box.pseudonym}").status_code == 404
    assert Caller(idle_hub.url, "made-up").call_roll().status_code == 401
    token("box", "a")
    assert box.call_roll().status_code == 401


def test_each_bad_parcel_is_named_and_the_good_one_is_kept(box, inside):
    bad = {
        "checksum": parcel().model_copy(update={"sha256": "0"}),
        "damaged": parcel(flac=b"no sound"),
        "16 kHz": parcel(flac=sound(800, rate=8000)),
        "mono FLAC": parcel(flac=sound(800, kind="WAV")),
        "wrong length": parcel(flac=sound(799)),
        "over 30 s": parcel(flac=sound(16000 * 31)),
        "listed": parcel(kind="background"),
    }
    refused = box.upload(parcel(), *bad.values()).json()["refused"]
    assert [fault for fault in bad if fault not in refused[bad[fault].item.id]] == []
    assert person(inside, box).revision == 1


def test_size_and_quota_are_limited(box):
    assert box.send("PUT", "people", bytes(6_000_001)).status_code == 413
    assert box.send("PUT", "people", b"[" * 10_000).status_code == 422
    assert box.upload(parcel(450_000), parcel(450_000)).status_code == 200
    assert box.upload(parcel(450_000)).status_code == 507
    assert box.send("PUT", "people", Roll(people=[])).status_code == 200


def test_a_member_that_calls_too_often_waits_and_no_other_does(monkeypatch):
    now, allowances, busy = 0, api.Allowances(), Member("a", "box", "s")
    monkeypatch.setattr(api.time, "monotonic", lambda: now)
    for _ in range(api.BURST):
        allowances.spend(busy)
    with pytest.raises(RefusalError, match="too many"):
        allowances.spend(busy)
    allowances.spend(Member("b", "box", "s"))
    now = 1
    allowances.spend(busy)
