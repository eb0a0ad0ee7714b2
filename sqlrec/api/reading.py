"""Reading, in the Python API."""

from sqlrec.session import Session


class Reading(Session):
    pass
