"""N-best lists to decisions, with no I/O and no clock of its own."""
