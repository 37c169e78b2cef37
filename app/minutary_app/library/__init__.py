"""Storage: one directory with a SQLite database and the meetings' audio."""

import logging

# Otherwise a Python program that configures no logging would print the failures that the library only logs.
logging.getLogger(__name__).addHandler(logging.NullHandler())
