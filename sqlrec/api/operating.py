"""Operating, in the Python API."""

from sqlrec.session import Session


class Operating(Session):
    pass
