"""Answers between processes: each reply as JSON, and then an End."""

import json
from collections.abc import Generator
from contextlib import closing
from multiprocessing.connection import Connection

from homesvc.daemon.requests import End, Reply, Sound
from homesvc.home.errors import HomesvcError, describe_os_error
from homesvc.home.events import Action, Caution, Progress
from homesvc.learning.history import Change

Answer = Generator[Reply]

_KINDS: dict[str, type[Reply | End]] = {
    "action": Action,
    "progress": Progress,
    "caution": Caution,
    "sound": Sound,
    "change": Change,
    "end": End,
}


def send_answer(connection: Connection, answer: Answer) -> None:
    """Raises OSError if the asker has left, and the answer is then abandoned."""
    end = End()
    try:
        with closing(answer):
            for reply in answer:
                connection.send_bytes(reply.model_dump_json().encode())
    except HomesvcError as error:
        end = End(error=str(error))
    except OSError as error:
        end = End(error=describe_os_error(error))
    connection.send_bytes(end.model_dump_json().encode())


def receive_answer(connection: Connection, if_cut_off: str) -> Answer:
    while True:
        try:
            message = connection.recv_bytes()
        except EOFError, OSError:
            raise HomesvcError(if_cut_off) from None
        reply = _KINDS[json.loads(message)["event"]].model_validate_json(message)
        if not isinstance(reply, End):
            yield reply
        elif reply.error:
            raise HomesvcError(reply.error)
        else:
            return
