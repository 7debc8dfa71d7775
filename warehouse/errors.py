"""Errors of the warehouse that are shown without a traceback."""


class WarehouseError(Exception):
    """Something the user can put right. The message names the cause and the fix."""


class DamagedModelError(WarehouseError):
    """A saved model's files are missing or differ from what was saved."""
