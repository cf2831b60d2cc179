"""Reads timelines of every form into rows that can be compared."""

import gzip
import json
import struct
import zlib
from collections import defaultdict
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import pytest


class Slice(NamedTuple):
    process: str
    track: str
    name: str
    start: int
    duration: int
    args: dict


class Sample(NamedTuple):
    process: str
    series: str
    time: int
    value: float


class Timeline(NamedTuple):
    """Times are nanoseconds since the Unix epoch. An end of a flow is (process, track, time)."""

    slices: list
    samples: list
    flows: list

    def on(self, process):
        return [event for event in self.slices if event.process.endswith(process)]

    def sorted(self):
        slices = sorted(self.slices, key=lambda event: (*event[:3], event.start, event.duration))
        return Timeline(slices, sorted(set(self.samples)), sorted(self.flows))


def nanoseconds(microseconds):
    return round(Decimal(microseconds) * 1000)


def load_json(path):
    data = Path(path).read_bytes()
    return json.loads(gzip.decompress(data) if str(path).endswith(".gz") else data, parse_float=Decimal)


def read_chrome(path):
    content = load_json(path)
    base, events = (
        (0, content) if type(content) is list else (content["baseTimeNanoseconds"], content["traceEvents"])
    )
    named = lambda kind: [(e, e["args"]["name"]) for e in events if e["ph"] == "M" and e["name"] == kind]  # noqa: E731
    processes = {event["pid"]: name for event, name in named("process_name")}
    tracks = {(event["pid"], event["tid"]): name for event, name in named("thread_name")}
    timeline, starts, ends = Timeline([], [], []), {}, []
    for event in (event for event in events if event["ph"] != "M"):
        process, track = processes.get(event["pid"], ""), tracks.get((event["pid"], event["tid"]), "")
        time = base + nanoseconds(event["ts"])
        args = {
            key: float(value) if type(value) is Decimal else value
            for key, value in event.get("args", {}).items()
        }
        if event["ph"] == "X":
            timeline.slices.append(
                Slice(process, track, event["name"], time, nanoseconds(event["dur"]), args)
            )
        elif event["ph"] == "C":
            timeline.samples.extend(
                Sample(process, f"{event['name']} {key}", time, args[key]) for key in args
            )
        elif event["ph"] == "s":
            starts[event["cat"], event["id"]] = (process, track, time)
        elif event["ph"] == "f":
            ends.append(((event["cat"], event["id"]), (process, track, time)))
    timeline.flows.extend((starts[flow], end) for flow, end in ends if flow in starts)
    return timeline.sorted()


def decode(data):
    """A protobuf message as lists of numbers or bytes, by field."""
    fields, place = defaultdict(list), 0

    def varint():
        nonlocal place
        value = shift = 0
        while True:
            byte, place = data[place], place + 1
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value

    while place < len(data):
        field, kind = divmod(varint(), 8)
        if kind == 0:
            fields[field].append(varint())
            continue
        size = {1: lambda: 8, 2: varint}[kind]()
        fields[field].append(data[place : place + size])
        place += size
    return fields


def packets_of(data):
    for packet in map(decode, decode(data)[1]):
        yield from packets_of(zlib.decompress(packet[50][0])) if 50 in packet else [packet]


def annotations(event, interned):
    args = {}
    for annotation in map(decode, event[4]):
        key = interned[3][annotation[1][0]]
        if 17 in annotation:
            args[key] = interned[29][annotation[17][0]]
        elif 5 in annotation:
            args[key] = struct.unpack("<d", annotation[5][0])[0]
        else:
            args[key] = (annotation[4][0] + 2**63) % 2**64 - 2**63
    return args


def read_perfetto(path):
    """Relies on the order in which npuscope writes: each end follows its begin."""
    timeline, names, starts, ends = Timeline([], [], []), {}, {}, {}
    base = interned = None
    for packet in packets_of(Path(path).read_bytes()):
        for clock in (decode(clock) for snapshot in packet[6] for clock in decode(snapshot)[1]):
            base = clock[2][0] if clock[1] == [1] else base
        for track in map(decode, packet[60]):
            name = (
                decode(track[3][0])[6][0].decode() if track[3] else (names[track[5][0]], track[2][0].decode())
            )
            names[track[1][0]] = name
        for data in map(decode, packet[12]):
            interned = {kind: {e[1][0]: e[2][0].decode() for e in map(decode, data[kind])} for kind in data}
        for event in map(decode, packet[11]):
            now = base + packet[8][0]
            place = names[event[11][0]]
            if event[9] == [4]:
                timeline.samples.append(Sample(*place, now, struct.unpack("<d", event[44][0])[0]))
            elif event[9] == [1]:
                begun = Slice(*place, interned[2][event[10][0]], now, 0, annotations(event, interned))
                starts |= dict.fromkeys(event[47], (*place, now))
                ends |= dict.fromkeys(event[48], (*place, now))
            else:
                timeline.slices.append(begun._replace(duration=now - begun.start))
    assert starts.keys() == ends.keys()
    timeline.flows.extend((starts[flow], ends[flow]) for flow in starts)
    return timeline.sorted()


def read_timeline(path):
    return read_perfetto(path) if str(path).endswith(".pftrace") else read_chrome(path)


def assert_same_slices(ours, theirs, noise_ns=2):
    """The vendor numbers its connections anew in each run, so flows stand for those."""
    assert [event[:3] for event in ours] == [event[:3] for event in theirs]
    for mine, expected in zip(ours, theirs, strict=True):
        assert abs(mine.start - expected.start) <= noise_ns, (mine, expected)
        assert abs(mine.duration - expected.duration) <= noise_ns, (mine, expected)
        assert mine.args.keys() == expected.args.keys(), (mine, expected)
        for key, value in expected.args.items():
            close = pytest.approx(value, rel=2e-3) if type(value) is float else value
            assert key == "connection_id" or mine.args[key] == close, (mine, expected)


def assert_same_flows(ours, theirs, noise_ns=2):
    assert len(ours) == len(theirs)
    for mine, expected in zip(ours, theirs, strict=True):
        for end, expected_end in zip(mine, expected, strict=True):
            assert end[:2] == expected_end[:2]
            assert abs(end[2] - expected_end[2]) <= noise_ns
