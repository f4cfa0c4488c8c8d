"""Experiments on dialogue managers, and the recordings that they run on."""
