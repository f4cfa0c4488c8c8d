"""The names that the box answers to, and where a visitor comes from."""

import socket
import subprocess
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from homesvc.home.config import Web

_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip", "via")


def is_own_name(host_header: str, settings: Web) -> bool:
    """Another site can point its own name at the box, but it cannot be one of these."""
    name, own = _name_in(host_header), socket.gethostname()
    names = ("localhost", own, f"{own}.local", settings.host, *settings.names)
    return _as_address(name) is not None or name in [known.lower() for known in names]


def is_on_the_box(visitor: HTTPConnection) -> bool:
    """A proxy on the box connects from loopback too, on behalf of others."""
    return (
        is_loopback(address_of(visitor))
        and is_loopback(_name_in(visitor.headers.get("host", "")))
        and not any(header in visitor.headers for header in _PROXY_HEADERS)
    )


def is_loopback(name: str) -> bool:
    address = _as_address(name)
    return address.is_loopback if address else name == "localhost"


def address_of(visitor: HTTPConnection) -> str:
    return visitor.client.host if visitor.client else ""


def link(settings: Web, name: str) -> str:
    scheme = "https" if settings.certificate else "http"
    return f"{scheme}://{f'[{name}]' if ':' in name else name}:{settings.port}/"


def names_on_network(settings: Web) -> list[str]:
    """What a tablet might type, the most lasting first."""
    address = _as_address(settings.host)
    if address is None or not address.is_unspecified:
        return [*settings.names, *([] if is_loopback(settings.host) else [settings.host])]
    names = [*settings.names, f"{socket.gethostname()}.local"]
    with suppress(OSError):
        listed = subprocess.run(["hostname", "-I"], capture_output=True, text=True).stdout
        names += [name for name in listed.split() if ":" not in name]
    return names


def _name_in(host_header: str) -> str:
    try:
        return (urlsplit(f"//{host_header}").hostname or "").removesuffix(".")
    except ValueError:
        return ""


def _as_address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None
