"""A monitor's connection to the recorder."""

import socket
import uuid
from contextlib import suppress

import pylsl
from pydantic import ValidationError

from heartlock.online.reports import REPORT, Report, Request
from heartlock.online.streams.finding import CONTROL, REPORTS, Finder, text_outlet
from heartlock.online.streams.inlet import Inlet


class Watch:
    """Follows one recorder, or the one that replaces it. No call blocks."""

    def __init__(self) -> None:
        self._finder = Finder(REPORTS)
        self._inlet: Inlet | None = None
        self._control: pylsl.StreamOutlet | None = None
        self._waiting: list[Request] = []

    def reports(self) -> list[Report]:
        """What has been published since the last call. Each new connection brings the history."""
        if self._inlet is None:
            self._connect()
            return []
        reports = []
        for text, _ in self._inlet.texts():
            with suppress(ValidationError):
                reports.append(REPORT.validate_json(text))
        if self._inlet.lost:
            self._finder.forget(self._inlet.uid)
            self._inlet = self._control = None
        elif self._inlet.info is not None and self._control and self._control.have_consumers():
            for request in self._waiting:
                self._control.push_sample([request.model_dump_json()])
            self._waiting.clear()
        return reports

    def request(self, request: Request) -> None:
        """Send a request as soon as the recorder listens."""
        self._waiting.append(request)

    def _connect(self) -> None:
        if recorders := self._finder.streams():
            here = socket.gethostname()
            found = max(recorders, key=lambda info: (info.hostname() == here, info.created_at()))
            self._inlet = Inlet(found)
            source_id = f"{found.source_id()}-{uuid.uuid4().hex}"
            self._control = text_outlet(CONTROL, "heartlock", source_id)
            self.request(Request(action="history"))
