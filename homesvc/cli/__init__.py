"""The `homesvc` command. Each of its commands imports what it needs only when it runs."""

import io
import logging
import os
import sys


class _WithPriority(logging.Formatter):
    """journald takes a line's priority from its start, as sd-daemon(3) describes."""

    def format(self, record: logging.LogRecord) -> str:
        priority = {logging.INFO: 6, logging.WARNING: 4}.get(record.levelno, 3)
        return "\n".join(f"<{priority}>{line}" for line in super().format(record).splitlines())


def main() -> None:
    # Threads gain nothing on matrices this small, and they spin while they wait.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("homesvc")
    log.addHandler(handler := logging.StreamHandler())
    if "JOURNAL_STREAM" in os.environ and not sys.stderr.isatty():
        handler.setFormatter(_WithPriority())
    log.setLevel(logging.INFO)

    from homesvc.cli.commands import app
    from homesvc.home.errors import HomesvcError, describe_os_error

    try:
        app()
    except HomesvcError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(describe_os_error(error))
