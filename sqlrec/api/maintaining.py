"""Maintaining, in the Python API."""

from sqlrec.session import Session


class Maintaining(Session):
    pass
