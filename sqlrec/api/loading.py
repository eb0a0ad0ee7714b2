"""Loading, in the Python API."""

from sqlrec.session import Session


class Loading(Session):
    pass
