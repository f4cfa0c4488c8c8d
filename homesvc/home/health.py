"""What does not work at present, told once and not at every new try."""

import logging

log = logging.getLogger(__name__)


class Health:
    def __init__(self, quiet: bool = False) -> None:
        """`quiet` suits a single command, which reports an equipment fault as its own error."""
        self._quiet = quiet
        self.problems: dict[str, str] = {}
        """For each part that is out of order, what a caretaker can do about it."""

    def report(self, part: str, problem: str | None) -> None:
        """Safe from any thread. None means that the part works."""
        if problem is None:
            if self.problems.pop(part, None) and not self._quiet:
                log.info("The %s works now.", part)
        elif self.problems.get(part) != problem:
            self.problems[part] = problem
            if not self._quiet:
                log.warning("%s", problem)
