"""The child process that builds one model for a hub that has no Dask cluster."""

import os
import sys

from homesvc.home.children import connect_to_parent
from homesvc.hub.building import build_model
from homesvc.hub.site import Site

if __name__ == "__main__":
    os.nice(10)
    parent = connect_to_parent()
    # The site may hold a password, which an argument would show to every user.
    site = Site.model_validate_json(parent.recv_bytes())
    try:
        build_model(site, sys.argv[1])
    except Exception as error:
        parent.send_bytes(f"{type(error).__name__}: {error}".encode())
    else:
        parent.send_bytes(b"")
