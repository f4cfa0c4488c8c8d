"""Which addresses a voice may travel to without TLS."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_hub_url(url: str) -> str:
    """The address without a last slash."""
    parts = urlsplit(url.strip())
    extras = parts.query or parts.fragment or parts.username or " " in parts.netloc
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or extras:
        raise ValueError("The hub's address must look like https://hub.example.org:8740")
    if parts.scheme == "http" and not is_loopback(parts.hostname):
        raise ValueError("The hub's address must start with https://, unless it is this machine.")
    return parts.geturl().rstrip("/")
