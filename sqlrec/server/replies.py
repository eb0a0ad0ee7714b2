"""Lists as they are sent, each remembered for as long as nothing that it depends on has changed."""

import os
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from sqlrec.commands.answers.ids import typed_id
from sqlrec.commands.live.quick import Basis, QuickSession
from sqlrec.server.messages import Listing

MOST_BYTES = 25_000_000
# About what Python takes for one reply, beside its text.
BYTES_OF_OVERHEAD = 700

encode = msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode


class Reply(NamedTuple):
    #: Its JSON, up to the value of request_id.
    start: bytes
    #: What the journal gets each time that it is shown, if anything: user, placement, model, arm, items and run.
    shown: tuple[Any, ...] | None

    def with_new_id(self) -> tuple[str, bytes]:
        request_id = os.urandom(16).hex()
        return request_id, b'%s%s"}' % (self.start, request_id.encode())


class Replies:
    """For one thread at a time. The one that was least recently asked for goes first."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[type, bytes], tuple[Reply, Basis, str | None, int]] = OrderedDict()
        self._bytes = 0

    def to(self, message: Listing, session: QuickSession, make: Callable[[], Reply]) -> Reply:
        key = (type(message), encode(message))
        if found := self._kept.get(key):
            reply, then, user_id, size = found
            if session.still_holds(then, user_id):
                self._kept.move_to_end(key)
                return reply
            del self._kept[key]
            self._bytes -= size
        reply = make()
        if basis := session.basis():
            user_id = None if message.user is None else typed_id(session.store(), "user", message.user)
            size = len(key[1]) + len(reply.start) + BYTES_OF_OVERHEAD
            self._kept[key] = reply, basis, user_id, size
            self._bytes += size
            while self._bytes > MOST_BYTES:
                self._bytes -= self._kept.popitem(last=False)[1][-1]
        return reply
