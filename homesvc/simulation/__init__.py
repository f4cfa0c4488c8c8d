"""Simulated people and recognisers, which drive the daemon's own dialogue code."""
