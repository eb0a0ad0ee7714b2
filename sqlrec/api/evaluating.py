"""Evaluating, in the Python API."""

from sqlrec.session import Session


class Evaluating(Session):
    pass
