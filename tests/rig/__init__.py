"""Real servers, a synthetic voice and the installed command, for tests to share."""
