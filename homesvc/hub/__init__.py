"""The service that adapts the models of many homes, and serves researchers."""
