"""The errors that a user can act on. The command line prints them without a traceback."""


class InputError(Exception):
    """An input cannot be used. The message says which, why, and what to do. Exit status 1."""


class UsageError(InputError):
    """The options make no sense together. Exit status 2."""
