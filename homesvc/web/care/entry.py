"""Signing in and out, and pairing tablets."""

from typing import Annotated

import segno
from fastapi import APIRouter, Body, Request, Response

from homesvc.web.access import CODE_SECONDS, SESSION_SECONDS
from homesvc.web.addresses import address_of, is_on_the_box, link, names_on_network
from homesvc.web.password import read_password
from homesvc.web.site import CARETAKER_COOKIE, TheSite, set_cookie

public = APIRouter()
router = APIRouter()


@public.get("/session")
def describe_session(site: TheSite) -> dict[str, bool]:
    return {"has_password": read_password(site.home.root) is not None}


@public.post("/session")
def sign_in(
    site: TheSite, request: Request, response: Response, password: Annotated[str, Body(embed=True)]
) -> None:
    token = site.sessions.begin(password, address_of(request))
    set_cookie(request, response, CARETAKER_COOKIE, token, SESSION_SECONDS)


@router.delete("/session")
def sign_out(site: TheSite, request: Request, response: Response) -> None:
    site.sessions.end(request.cookies[CARETAKER_COOKIE])
    response.delete_cookie(CARETAKER_COOKIE)


@router.get("/tablets")
def list_tablets(site: TheSite, request: Request) -> dict[str, object]:
    return {"tablets": site.tablets.paired, "reachable": bool(_links(site, request))}


@router.post("/tablets")
def invite(
    site: TheSite, request: Request, name: Annotated[str, Body(embed=True, max_length=60)]
) -> dict[str, object]:
    code = site.tablets.invite(name.strip() or "Tablet")
    # Browsers send nothing after the # to any server, or to another site as the referrer.
    links = [
        {"address": url, "qr": segno.make_qr(f"{url}#{code}").svg_data_uri(scale=6, light="#fff")}
        for url in _links(site, request)
    ]
    return {"code": code, "minutes": CODE_SECONDS // 60, "links": links}


@router.delete("/tablets/{tablet}")
def revoke(site: TheSite, tablet: str) -> None:
    site.tablets.revoke(tablet)


def _links(site: TheSite, request: Request) -> list[str]:
    """An address that works for the caretaker's phone works for the tablet too."""
    settings = site.home.config.web.model_copy(update={"port": request.scope["server"][1]})
    proven = [] if is_on_the_box(request) else [str(request.base_url)]
    return list(dict.fromkeys([*proven, *(link(settings, n) for n in names_on_network(settings))]))
