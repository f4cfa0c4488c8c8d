"""The `homesvc` command. Each of its commands imports what it needs only when it runs."""

import logging
import os
import sys


def main() -> None:
    # Threads gain nothing on matrices this small, and they spin while they wait.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    log = logging.getLogger("homesvc")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)

    from homesvc.cli.commands import app
    from homesvc.home.errors import HomesvcError, describe_os_error

    try:
        app()
    except HomesvcError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(describe_os_error(error))
