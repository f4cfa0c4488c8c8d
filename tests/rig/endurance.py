"""The same tests are brief in CI and long under tools/endure."""

import os

LONG = "HOMESVC_ENDURE" in os.environ


def size(brief, long):
    return long if LONG else brief
