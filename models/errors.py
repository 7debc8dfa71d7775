"""The error that is shown without a traceback."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and the fix."""
