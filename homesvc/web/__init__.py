"""The tablet and the caretaker's pages, served by the daemon."""
