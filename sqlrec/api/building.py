"""Building, in the Python API."""

from sqlrec.session import Session


class Building(Session):
    pass
