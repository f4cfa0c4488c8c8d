"""Dialogue managers that are trained in simulation, and are then used unchanged on the box."""
