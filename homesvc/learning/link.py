"""A connection to a hub, from a box or a researcher. The hub never calls back."""

import ssl
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import httpx2
from pydantic import ValidationError

from homesvc.home.addresses import check_hub_url
from homesvc.home.errors import HomesvcError
from homesvc.learning.protocol import Message

LARGEST_ANSWER = 100_000_000
TRIES = 3
LONGEST_WAIT = 60
MOST_WAITS = 20


class HubError(HomesvcError):
    """The hub cannot be reached, or refuses. Nothing is lost, and a later try goes on from here."""


class Link:
    def __init__(self, url: str, token: str, ca_file: Path | None) -> None:
        try:
            self._url = check_hub_url(url)
            secure = self._url.startswith("https")
            trust = ssl.create_default_context(cafile=ca_file) if secure else False
        except ValueError as error:
            raise HubError(str(error)) from None
        except OSError as error:
            raise HubError(
                f"{ca_file} cannot be read as a certificate: {error.strerror}."
            ) from None
        if not (token := token.strip()).isascii() or not token.isprintable() or not token:
            raise HubError("The hub's token is not one that `homesvc hub add` printed.")
        self._client = httpx2.Client(
            base_url=f"{self._url}/v1",
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            verify=trust,
            # A proxy would carry plain HTTP off this machine.
            trust_env=secure,
            timeout=httpx2.Timeout(120, connect=10),
        )

    def call[Answer: Message](
        self, method: str, path: str, answer: type[Answer], message: Message | None = None
    ) -> Answer:
        """Every request can be repeated, so one that got no answer is simply sent again."""
        content, failures = message.model_dump_json() if message else None, 0
        for _ in range(MOST_WAITS):
            try:
                response, body = self._send(method, path, content)
            except httpx2.HTTPError as error:
                problem = f"cannot be reached ({error})."
            else:
                if response.is_success:
                    with suppress(ValidationError):
                        return answer.model_validate_json(body)
                    raise HubError(f"{self._url} does not answer as a homesvc hub does.")
                wait = response.headers.get("Retry-After", "")
                problem = f"answered {response.status_code}: {_reason(response, body)}"
                if response.status_code == 429:
                    time.sleep(min(int(wait) if wait.isdecimal() else 1, LONGEST_WAIT))
                    continue
                if not response.is_server_error or response.status_code == 507:
                    break
            if (failures := failures + 1) == TRIES:
                break
            time.sleep(failures / 2)
        raise HubError(f"The hub at {self._url} {problem}")

    def _send(self, method: str, path: str, content: str | None) -> tuple[httpx2.Response, bytes]:
        body = bytearray()
        with self._client.stream(method, path, content=content) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > LARGEST_ANSWER:
                    raise HubError(f"The hub at {self._url} sent an answer that is too large.")
        return response, bytes(body)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()


def _reason(response: httpx2.Response, body: bytes) -> str:
    if not response.headers.get("Content-Type", "").startswith("text/plain"):
        return f"{response.reason_phrase}."
    return "".join(filter(str.isprintable, body[:400].decode(errors="replace")))
