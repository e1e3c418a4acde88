"""Let xdist workers call the controller's dispatcher over an execnet channel."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import msgspec

from pytest_bakeoff.formats.results import TrialState
from pytest_bakeoff.session.dispatcher import Admission, Dispatcher
from pytest_bakeoff.session.sampling import Pilot


def serve(dispatcher: Dispatcher, gateway: Any) -> Any:
    """Return a new channel for a worker. Calls on it are handled on execnet's thread."""
    channel = gateway.newchannel()

    def handle(message: tuple[str, str, Any]) -> None:
        method, trial, argument = message
        if method == "release":
            dispatcher.release(trial)
            return
        reply = None
        if method == "declare_pilot":
            dispatcher.declare_pilot(msgspec.json.decode(argument, type=Pilot))
        else:
            if method != "admit":
                argument = msgspec.json.decode(argument, type=TrialState)
            reply = getattr(dispatcher, method)(trial, argument)
        if not channel.isclosed():
            channel.send(msgspec.json.encode(reply))

    channel.setcallback(handle)
    return channel


class RemoteDispatcher:
    """Forwards a worker's calls to the controller's dispatcher."""

    def __init__(self, channel: Any) -> None:
        self._channel = channel

    def declare_pilot(self, pilot: Pilot) -> None:
        self._call("declare_pilot", "", msgspec.json.encode(pilot))

    def admit(self, trial: str, agent: str) -> Admission:
        return msgspec.json.decode(self._call("admit", trial, agent), type=Admission)

    def checkpoint(self, trial: str, state: TrialState) -> bool:
        reply = self._call("checkpoint", trial, msgspec.json.encode(state))
        return msgspec.json.decode(reply, type=bool)

    def finish(self, trial: str, state: TrialState) -> None:
        self._call("finish", trial, msgspec.json.encode(state))

    def release(self, trial: str) -> None:
        # No reply is awaited: this also runs while an interrupted worker shuts down.
        with suppress(OSError):
            self._channel.send(("release", trial, None))

    def _call(self, *message: object) -> bytes:
        try:
            self._channel.send(message)
            return bytes(self._channel.receive())
        except (EOFError, OSError):
            # The controller is gone, so whatever we spent from here on would be lost.
            raise KeyboardInterrupt from None
