"""Samples to N-best lists, and takes to the model that makes them."""
