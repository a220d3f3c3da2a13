"""The monitor's connection, over real LSL."""

import pylsl

from heartlock.online.reports import Request, Status
from heartlock.online.streams.publish import Publisher
from heartlock.online.streams.watch import Watch
from support.lab import until


def heard(watch, publisher, **status):
    """Publish a status until the watch has it."""
    sent = Status(time=pylsl.local_clock(), **status)
    until(lambda: (publisher.publish(sent), sent in watch.reports())[1])


def test_a_connection_that_dies_without_a_word_is_made_again_and_its_requests_are_dropped(
    monkeypatch,
):
    publisher, watch, asked = Publisher(), Watch(), []
    heard(watch, publisher, state="recording")
    monkeypatch.setattr("heartlock.online.streams.watch.SILENT_S", 0.5)
    watch._inlet.texts = list
    watch._control.have_consumers = bool
    watch.request(Request(action="pause"))
    heard(watch, publisher, state="recording", token="after the fault")
    until(lambda: (heard(watch, publisher), asked.extend(publisher.requests()), asked)[2])
    assert {request.action for request in asked} == {"history"}


def test_an_idle_recorder_is_left_for_a_newer_one():
    old, watch = Publisher(), Watch()
    heard(watch, old)
    new, status = Publisher(), Status(time=0, state="recording")

    def switched():
        old.publish(Status(time=0))
        new.publish(status)
        return status in watch.reports()

    until(switched)
