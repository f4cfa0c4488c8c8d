"""Remote controls: from the files that people publish, or from a receiver, to lircd."""
