"""What every page works with. It outlives the server, which a change of [web] restarts."""

from typing import Annotated

from fastapi import Depends, Request, Response
from pydantic import ConfigDict
from starlette.requests import HTTPConnection

from homesvc.daemon.service import Daemon
from homesvc.home.events import Record
from homesvc.home.folder import Home
from homesvc.web.access import Sessions, Tablets
from homesvc.web.addresses import is_on_the_box
from homesvc.web.editing import Editor
from homesvc.web.jobs import Jobs
from homesvc.web.studio import Studio

CARETAKER_COOKIE, TABLET_COOKIE = "homesvc-caretaker", "homesvc-tablet"


class Asked(Record):
    """A request's body. FastAPI cannot use a model whose building is deferred."""

    model_config = ConfigDict(defer_build=False)


class Site:
    def __init__(self, daemon: Daemon) -> None:
        self.daemon = daemon
        self.sessions = Sessions(daemon.home.root)
        self.tablets = Tablets(daemon.home.root)
        self.editor = Editor(daemon.home.root, daemon.reloader.reload)
        self.jobs = Jobs(daemon)
        self.studio = Studio(daemon, self.jobs)

    @property
    def home(self) -> Home:
        return self.daemon.home

    def is_caretaker(self, visitor: HTTPConnection) -> bool:
        return self.sessions.holds(visitor.cookies.get(CARETAKER_COOKIE, ""))

    def may_watch(self, visitor: HTTPConnection) -> bool:
        """The tablet's role: to see its screen and press its buttons."""
        paired = self.tablets.holds(visitor.cookies.get(TABLET_COOKIE, ""))
        return paired or is_on_the_box(visitor) or self.is_caretaker(visitor)


def set_cookie(request: Request, response: Response, name: str, token: str, seconds: int) -> None:
    secure = request.url.scheme == "https"
    response.set_cookie(name, token, seconds, secure=secure, httponly=True, samesite="strict")


async def _site(visitor: HTTPConnection) -> Site:
    site: Site = visitor.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]
