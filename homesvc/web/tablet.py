"""The tablet's side of the server: pairing, its sentences, and the live connection."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Request, Response, WebSocket, WebSocketDisconnect
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from homesvc.daemon.service import Daemon
from homesvc.daemon.view import View
from homesvc.home.events import Record
from homesvc.home.sentences import catalogue, spoken_language
from homesvc.home.words import Goal
from homesvc.web.addresses import address_of
from homesvc.web.assets import prefix
from homesvc.web.site import TABLET_COOKIE, Site, TheSite, set_cookie

COOKIE_SECONDS = 400 * 86_400
"""The longest that browsers allow. Each connection renews it."""
LEVEL_SECONDS = 0.1
BEAT_SECONDS = 0.5
STALE_SECONDS = 3
"""A press that was held up on the network for longer is dropped, so that nothing happens late."""
FROZEN_SECONDS = 10
MOST_SCREENS = 32

router = APIRouter()


class Press(Record):
    kind: Literal["word", "down", "up", "here"]
    beat: float
    """The box's clock, as the tablet last heard it."""
    word: str = ""
    menu: Goal = ()


class Update(Record):
    beat: float
    level: float
    view: View | None
    """None if it has not changed."""


@router.get("/tablet")
def describe(site: TheSite, request: Request, response: Response) -> dict[str, object]:
    """Open to all, as the pairing form needs its sentences too."""
    if site.tablets.holds(token := request.cookies.get(TABLET_COOKIE, "")):
        set_cookie(request, response, TABLET_COOKIE, token, COOKIE_SECONDS)
    language = spoken_language(site.home.config.language)
    return {
        "allowed": site.may_watch(request),
        "assets": prefix(),
        "language": language,
        "sentences": catalogue(language, "voice") | catalogue(language, "tablet"),
        "labels": catalogue(language, "words"),
    }


@router.post("/pair")
def pair(
    site: TheSite, request: Request, response: Response, code: Annotated[str, Body(embed=True)]
) -> None:
    token = site.tablets.pair(code, address_of(request))
    set_cookie(request, response, TABLET_COOKIE, token, COOKIE_SECONDS)


@router.websocket("/live")
async def live(site: TheSite, socket: WebSocket) -> None:
    panel = site.daemon.panel
    if not site.may_watch(socket) or len(panel.watchers) >= MOST_SCREENS:
        return await socket.close()
    await socket.accept()
    tasks = [asyncio.create_task(work(site, socket)) for work in (_show, _obey)]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        # Starlette raises RuntimeError for a message on a socket that has closed meanwhile.
        with suppress(WebSocketDisconnect, RuntimeError):
            await asyncio.gather(*done)
            await socket.close()
    finally:
        for task in tasks:
            task.cancel()


async def _show(site: Site, socket: WebSocket) -> None:
    """Only the newest view waits here, so a stalled browser costs the daemon nothing."""
    panel, loop, changed = site.daemon.panel, asyncio.get_running_loop(), asyncio.Event()
    newest: View | None = None

    def watcher(view: View) -> None:
        nonlocal newest
        newest = view
        with suppress(RuntimeError):  # The server has stopped.
            loop.call_soon_threadsafe(changed.set)

    shown, level, beat = None, 0.0, 0.0
    panel.watchers.add(watcher)
    try:
        await run_in_threadpool(panel.show)
        while site.may_watch(socket):
            view, now, loudness = newest, time.monotonic(), round(panel.level, 2)
            due = view is not shown or loudness != level or now - beat > BEAT_SECONDS
            # If the daemon's loop hangs, the tablet must not go on looking alive.
            if due and now - panel.ticked_at < FROZEN_SECONDS:
                update = Update(beat=now, level=loudness, view=None if view is shown else view)
                shown, level, beat = view, loudness, now
                await socket.send_text(update.model_dump_json())
            with suppress(TimeoutError):
                async with asyncio.timeout(LEVEL_SECONDS):
                    await changed.wait()
            changed.clear()
    finally:
        panel.watchers.discard(watcher)


async def _obey(site: Site, socket: WebSocket) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        try:
            press = Press.model_validate_json(message.get("text") or "")
        except ValidationError:
            return
        if not site.may_watch(socket):
            return
        await run_in_threadpool(_pass_on, press, site.daemon)


def _pass_on(press: Press, daemon: Daemon) -> None:
    panel = daemon.panel
    with panel.floor:
        if time.monotonic() - press.beat > STALE_SECONDS:
            return
        if press.kind == "word":
            panel.press(press.word, press.menu)
        elif press.kind == "here":
            daemon.alerts.acknowledge()
        else:
            panel.switch(press.kind == "down")
