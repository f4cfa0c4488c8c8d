"""Every route, and how errors are answered."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from homesvc.home.errors import HomesvcError, describe_os_error
from homesvc.web import assets, tablet
from homesvc.web.access import RefusalError
from homesvc.web.care import devices, entry, health, progress, review, settings, takes, words
from homesvc.web.guard import CARE_API, Guard
from homesvc.web.icons import sprite
from homesvc.web.site import Site


def make_app(site: Site) -> ASGIApp:
    app = FastAPI(openapi_url=None)
    app.state.site = site
    app.include_router(tablet.router, prefix="/api")
    app.include_router(entry.public, prefix="/api")
    for page in (devices, entry, health, progress, review, settings, takes, words):
        app.include_router(page.router, prefix=CARE_API)
    for kind in (HomesvcError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)

    @app.get("/")
    def tablet_page() -> Response:
        return HTMLResponse(assets.page("tablet"))

    @app.get("/care")
    @app.get("/care/{page}")
    def care_page() -> Response:
        return HTMLResponse(assets.page("care"))

    @app.get(f"{assets.prefix()}/icons.svg")
    def icons() -> Response:
        return Response(sprite(), media_type="image/svg+xml")

    app.mount(assets.prefix(), StaticFiles(directory=assets.FOLDER))
    return Guard(app, site)


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, OSError):
        return JSONResponse({"error": describe_os_error(error)}, 500)
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        place = f'"{fault["loc"][-1]}": {fault["msg"]}.'
        text = str(fault["ctx"]["error"]) if fault["type"] == "value_error" else place
        return JSONResponse({"error": text.encode(errors="replace").decode()}, 400)
    status = error.status if isinstance(error, RefusalError) else 400
    return JSONResponse({"error": str(error)}, status)
