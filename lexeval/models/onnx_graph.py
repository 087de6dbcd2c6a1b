"""Separate an ONNX file's graph from its weights, so that onnxruntime can map the weights into memory.

Given the whole file, onnxruntime reads every weight and then copies it. Given a graph that refers to the weights as
"external data" in that same file, it reads only the pages that it uses. The `onnx` package cannot make such a graph
without writing a second copy of the weights, so this module reads the file's protobuf fields itself.
"""

from __future__ import annotations

import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# These field numbers are from onnx.proto.
_PATH_TO_WEIGHTS = (7, 5, 9)
"""ModelProto.graph, GraphProto.initializer and TensorProto.raw_data."""
_EXTERNAL_DATA = 13
_ENTRY_KEY, _ENTRY_VALUE = 1, 2
_LOCATION_IS_EXTERNAL = bytes([14 << 3, 1])

_VARINT, _LENGTH_DELIMITED = 0, 2
_SMALLEST_MAPPED = 65_536
"""A field with fewer bytes than this stays in the graph."""


class _Field(NamedTuple):
    number: int
    start: int
    value_start: int
    end: int


def graph_without_weights(path: Path) -> bytes:
    """Return the model in this file, with each large tensor replaced by a reference to its place in the file."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return _rewrite(data, 0, len(data), _PATH_TO_WEIGHTS, path.name)


def _rewrite(data: mmap.mmap, start: int, end: int, path: tuple[int, ...], file_name: str) -> bytes:
    """Copy one message, and replace the large fields at the end of this `path` of field numbers."""
    pieces = []
    for field in _fields(data, start, end):
        size = field.end - field.value_start
        if field.number != path[0] or size < _SMALLEST_MAPPED:
            pieces.append(data[field.start : field.end])
        elif len(path) > 1:
            pieces.append(_encode(field.number, _rewrite(data, field.value_start, field.end, path[1:], file_name)))
        else:
            for key, value in {"location": file_name, "offset": field.value_start, "length": size}.items():
                entry = _encode(_ENTRY_KEY, key.encode()) + _encode(_ENTRY_VALUE, str(value).encode())
                pieces.append(_encode(_EXTERNAL_DATA, entry))
            pieces.append(_LOCATION_IS_EXTERNAL)
    return b"".join(pieces)


def _fields(data: mmap.mmap, start: int, end: int) -> Iterator[_Field]:
    while start < end:
        tag, position = _read_varint(data, start)
        number, wire_type = divmod(tag, 8)
        value, position = _read_varint(data, position)
        length = value if wire_type == _LENGTH_DELIMITED else 0
        if wire_type not in (_VARINT, _LENGTH_DELIMITED) or position + length > end:
            raise ValueError("the ONNX file is damaged")
        yield _Field(number, start, position, position + length)
        start = position + length


def _read_varint(data: mmap.mmap, position: int) -> tuple[int, int]:
    """Return the integer at this position, and the position after it."""
    value = shift = 0
    while True:
        byte = data[position]
        position += 1
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value, position


def _encode(number: int, value: bytes) -> bytes:
    """A length-delimited field, whose number must be below 16."""
    header = [number << 3 | _LENGTH_DELIMITED]
    length = len(value)
    while length >= 0x80:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*header, length]) + value
