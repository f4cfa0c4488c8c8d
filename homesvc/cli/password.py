"""`homesvc password`: the one way to open the caretaker's pages to someone."""

import sys
from getpass import getpass

from homesvc.home.errors import HomesvcError
from homesvc.home.folder import Home
from homesvc.web.password import SHORTEST, set_password


def choose_password(home: Home) -> None:
    if sys.stdin.isatty():
        typed = getpass(f"A new password, of at least {SHORTEST} characters: ")
        if getpass("The same again: ") != typed:
            raise HomesvcError("The two differ, so nothing was changed.")
    else:
        typed = sys.stdin.readline()
    set_password(home.root, typed)
    web = home.config.web
    address = f"{'https' if web.certificate else 'http'}://localhost:{web.port}/care"
    print(f"The password is set. While the box runs, sign in at {address}")
