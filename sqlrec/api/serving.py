"""Serving, in the Python API."""

from sqlrec.session import Session


class Serving(Session):
    pass
