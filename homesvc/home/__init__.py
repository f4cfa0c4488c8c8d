"""The home's files, the menu tree, and the events and errors that every part shares."""
