"""Predicting, in the Python API."""

from sqlrec.session import Session


class Predicting(Session):
    pass
