"""Small inputs that stand for huge ones, under the real limits, in a process with little memory and time."""

import gzip
import io
import os
import resource
import sys
import traceback
import zipfile
from pathlib import Path

import pytest
from arro3.core import Array, DataType, RecordBatch
from arro3.core import Table as ArrowTable
from arro3.io import write_parquet

from core.errors import Refusal
from core.validation import load_request_json
from judges.contracts.reading import read_contract
from judges.importers.tables import Table
from telemetry import otlp
from tests.judges.importers.support import workbook

MIB = 2**20
SPARE_BYTES, CPU_SECONDS = 400 * MIB, 10

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")


def capped(read):
    """Call `read` in a child that dies if it passes a cap. Returns the refusal, or how it ended otherwise."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (in_use + SPARE_BYTES,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
            read()
        except Refusal as refusal:
            os.write(writing, refusal.detail.encode())
        except BaseException:
            os.write(writing, traceback.format_exc(0).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with io.FileIO(reading) as pipe:
        said, (_, status) = pipe.read().decode(), os.waitpid(child, 0)
    return said or f"no refusal, and the status {status}"


def field(number, content):
    """One length-delimited field of protobuf, with its length in four bytes."""
    length = [len(content) >> 7 * place & 0x7F | (0x80 if place < 3 else 0) for place in range(4)]
    return bytes([number << 3 | 2, *length]) + content


def gzipped(times, piece=b"a", start=b""):
    return gzip.compress(start) + gzip.compress(piece * MIB) * times


def inspect_log(sample):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("header.json", "{}")
        archive.writestr("samples/1.json", sample)
    return data.getvalue()


def spans(body, media_type=otlp.PROTOBUF):
    return list(otlp.read_spans(body, media_type))


def table(path, content):
    path.write_bytes(content)
    return list(Table(path))


DOUBLING = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40))
CASES = {
    "merge keys that double": (lambda _: read_contract(DOUBLING), "500,000 values, aliases included"),
    "aliases of a long text": (
        lambda _: read_contract(f"a: &a {'x' * 10_000}\nb: &b [{'*a, ' * 100}]\nc: [{'*b, ' * 1000}]"),
        "8 MiB, aliases included",
    ),
    "millions of YAML values": (lambda _: read_contract(f"a: [{'1,' * 1_900_000}]"), "500,000 lines and commas"),
    "millions of JSON lists": (lambda _: load_request_json(b"[" + b"[]," * 20 * MIB + b"[]]"), "2,000,000 values"),
    "a gigabyte of OTLP": (lambda _: otlp.expand(gzipped(1024), "gzip"), "limit of 64 MiB"),
    "millions of spans": (lambda _: spans(field(1, field(2, b"\x12\x00" * 15 * MIB))), "Send smaller batches"),
    "millions of attributes": (
        lambda _: spans(field(1, field(2, field(2, b"\x4a\x00" * 15 * MIB)))),
        "2,000,000 values",
    ),
    "too many spans in JSON": (
        lambda _: spans(b'{"resourceSpans": [{"scopeSpans": [{"spans": [%s{}]}]}]}' % (b"{}," * 200_000), otlp.JSON),
        "Send smaller batches",
    ),
    "half a gigabyte on one line": (
        lambda folder: table(folder / "a.csv.gz", gzipped(512)),
        "line or document of over",
    ),
    "millions of cells": (lambda folder: table(folder / "a.csv.gz", gzipped(60, b",", b"a,b\n")), "4,194,304 values"),
    "millions of lists in an item": (
        lambda folder: table(folder / "a.json.gz", gzipped(20, b"[],", b'[{"a": [')),
        "4,194,304 values",
    ),
    "millions of lists in a log": (
        lambda folder: table(folder / "a.eval", inspect_log(b"[" + b"[]," * 8 * MIB)),
        "8,388,608 values",
    ),
    "a stray cell": (
        lambda folder: table(folder / "a.xlsx", workbook(calls=[["id"], ["a"]], stray="BZ1048576")),
        "reaches as far as BZ1048576",
    ),
}


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@pytest.mark.parametrize(("read", "limit"), CASES.values(), ids=CASES)
def test_input_past_a_limit_is_refused_before_it_is_expanded(read, limit, tmp_path):
    assert limit in capped(lambda: read(tmp_path))


@pytest.mark.parametrize("damage", [b"\x0b", b"\x0a\x05a", b"\x08\xff"])
def test_a_large_protobuf_that_cannot_be_sized_up_is_not_parsed(damage):
    sound = field(1, field(2, field(2, field(5, b"a" * MIB) + b"\x30\x01\x39" + bytes(8) + b"\x85\x01" + bytes(4))))
    assert len(spans(sound)) == 1
    with pytest.raises(Refusal, match=r"not an ExportTraceServiceRequest: .*(wire type|cut short)"):
        spans(sound + damage)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_a_text_that_parquet_stores_once_is_not_unpacked_for_every_row_at_once(tmp_path):
    row = RecordBatch.from_pydict({"output": Array(["a" * 600_000], DataType.string())})
    write_parquet(ArrowTable.from_batches([row] * 1000), str(file := tmp_path / "a.parquet"))
    assert capped(lambda: next(iter(Table(file)))) == "no refusal, and the status 0"
