"""Folders that are slow to make, and so are made once for all of pytest's workers."""

import os
import shutil

from filelock import FileLock


def made_once(tmp_path_factory, name, make):
    """`make` fills the folder. A test must copy it before changing it."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / name
    with FileLock(folder.with_suffix(".lock")):
        if not (done := folder.with_suffix(".done")).exists():
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            done.touch()
    return folder
