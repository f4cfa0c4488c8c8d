"""What was heard and done, in SQLite and FLAC, for the owner's eyes alone."""
