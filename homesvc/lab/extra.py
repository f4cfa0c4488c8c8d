"""What to say when the lab's own libraries are not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from homesvc.home.errors import HomesvcError


@contextmanager
def needing_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "a library").partition(".")[0]
        raise HomesvcError(
            f"This needs {library}. Install homesvc with its extra: homesvc[lab]"
        ) from None
