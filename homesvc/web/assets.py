"""The pages' files. Their address holds their digest, so a browser asks for each only once."""

import hashlib
from functools import cache
from pathlib import Path

from homesvc.web.icons import sprite

FOLDER = Path(__file__).with_name("static")


@cache
def prefix() -> str:
    digest = hashlib.sha256(sprite().encode())
    for path in sorted(FOLDER.rglob("*.*")):
        digest.update(path.read_bytes())
    return f"/static/{digest.hexdigest()[:12]}"


@cache
def page(name: str) -> str:
    return (FOLDER / name / "index.html").read_text("utf-8").replace('"/static', f'"{prefix()}')
