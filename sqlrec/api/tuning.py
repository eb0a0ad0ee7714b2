"""Tuning, in the Python API."""

from sqlrec.session import Session


class Tuning(Session):
    pass
