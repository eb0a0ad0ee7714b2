"""Mining, in the Python API."""

from sqlrec.session import Session


class Mining(Session):
    pass
