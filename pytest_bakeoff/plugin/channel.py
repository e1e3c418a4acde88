"""The dispatcher, as reached from an xdist worker over a channel of its own."""

from __future__ import annotations

from typing import Any

import msgspec

from pytest_bakeoff.formats.results import TrialState
from pytest_bakeoff.session.dispatcher import Admission, Dispatcher


def serve(dispatcher: Dispatcher, gateway: Any) -> Any:
    """A new channel to give to the worker. Its questions are answered on execnet's own thread."""
    channel = gateway.newchannel()

    def answer(question: tuple[str, str, Any]) -> None:
        method, trial, argument = question
        if method != "admit":
            argument = msgspec.json.decode(argument, type=TrialState)
        reply = getattr(dispatcher, method)(trial, argument)
        if not channel.isclosed():
            channel.send(msgspec.json.encode(reply))

    channel.setcallback(answer)
    return channel


class RemoteDispatch:
    def __init__(self, channel: Any) -> None:
        self._channel = channel

    def admit(self, trial: str, agent: str) -> Admission:
        return msgspec.json.decode(self._ask("admit", trial, agent), type=Admission)

    def checkpoint(self, trial: str, state: TrialState) -> bool:
        reply = self._ask("checkpoint", trial, msgspec.json.encode(state))
        return msgspec.json.decode(reply, type=bool)

    def finish(self, trial: str, state: TrialState) -> None:
        self._ask("finish", trial, msgspec.json.encode(state))

    def _ask(self, *question: object) -> bytes:
        try:
            self._channel.send(question)
            return bytes(self._channel.receive())
        except (EOFError, OSError):
            # The controller is gone, so whatever we spent from here on would be lost.
            raise KeyboardInterrupt from None
