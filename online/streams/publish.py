"""The recorder's voice and ear."""

import uuid
from contextlib import suppress

from pydantic import ValidationError

from heartlock.online.reports import Report, Request
from heartlock.online.streams.finding import CONTROL, REPORTS, Finder, text_outlet
from heartlock.online.streams.inlet import Inlet


class Publisher:
    """Publishes reports, and takes requests from any monitor that has chosen this recorder."""

    def __init__(self) -> None:
        self._id = uuid.uuid4().hex
        self._outlet = text_outlet(REPORTS, "heartlock", self._id)
        self._finder = Finder(CONTROL)
        self._monitors: dict[str, Inlet] = {}

    def publish(self, report: Report) -> None:
        self._outlet.push_sample([report.model_dump_json()])

    def requests(self) -> list[Request]:
        """What has been asked since the last call."""
        for found in self._finder.streams():
            if found.source_id().startswith(self._id) and found.uid() not in self._monitors:
                self._monitors[found.uid()] = Inlet(found)
        requests = []
        for uid, inlet in list(self._monitors.items()):
            for text, _ in inlet.texts():
                with suppress(ValidationError):
                    requests.append(Request.model_validate_json(text))
            if inlet.lost:
                self._finder.forget(uid)
                del self._monitors[uid]
        return requests
