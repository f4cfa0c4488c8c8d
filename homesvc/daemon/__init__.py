"""Runs the loop, supervises its parts, and serves the commands that need the home."""
