"""The theses' experiments. Each module has a `run` that does one job of its experiment."""
