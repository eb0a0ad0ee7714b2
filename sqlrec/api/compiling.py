"""Compiling, in the Python API."""

from sqlrec.session import Session


class Compiling(Session):
    pass
