"""Headers as Windows programs write them: in a code page."""

import ctypes

import pylsl
from pylsl.lib import lib

from heartlock.online.streams.amplifier import describe, listing
from heartlock.online.streams.finding import Finder, text_outlet
from support.lab import until


def header(name, source_id):
    name, source_id = name.encode("cp1252"), source_id.encode("cp1252")
    rate = ctypes.c_double(500)
    handle = lib.lsl_create_streaminfo(name, b"EEG", 1, rate, pylsl.cf_float32, source_id)
    return pylsl.StreamInfo(handle=handle)


def test_an_amplifier_whose_header_is_not_utf8_is_described():
    assert describe(header("amplifier", "Büro-PC")).sfreq == 500


def test_another_programs_stream_with_such_a_name_is_passed_over():
    outlets = [pylsl.StreamOutlet(header("Gerät", "a")), text_outlet("Gerät", "Markers", "b")]
    finder = Finder()
    until(lambda: len(finder._resolver.results()) >= len(outlets))
    assert listing(finder.streams()).count("Ger") == 1
