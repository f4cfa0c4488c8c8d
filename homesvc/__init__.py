"""Run the television and lights with single spoken words."""
