"""As much of HTTP/1.1 as a proxy needs."""

from __future__ import annotations

import re
from asyncio import StreamReader, StreamWriter
from dataclasses import dataclass

LONGEST_HEAD = 2**16

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):([^\r\n\0]*)", re.ASCII)
_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,15})(;[^\r\n]*)?\r\n")
_FOR_ONE_HOP = {"connection", "keep-alive", "proxy-authorization", "proxy-connection", "upgrade"}
_PIECE = 2**16


@dataclass(frozen=True)
class Head:
    first_line: str
    headers: list[tuple[str, str]]

    def values(self, name: str) -> list[str]:
        return [value for found, value in self.headers if found.lower() == name]

    def for_next_hop(self, first_line: str, replacing: dict[str, str]) -> Head:
        """The last message of its connection, so that every request is checked on its own."""
        dropped = _FOR_ONE_HOP | {name.lower() for name in replacing}
        kept = [header for header in self.headers if header[0].lower() not in dropped]
        return Head(first_line, [*replacing.items(), *kept, ("Connection", "close")])

    def __bytes__(self) -> bytes:
        lines = [self.first_line, *(f"{name}: {value}" for name, value in self.headers), "", ""]
        return "\r\n".join(lines).encode("latin-1")


async def read_head(reader: StreamReader) -> Head:
    first_line, *lines = (await reader.readuntil(b"\r\n\r\n"))[:-4].decode("latin-1").split("\r\n")
    headers = []
    for line in lines:
        if not (header := _HEADER.fullmatch(line)):
            raise ValueError("A header is malformed.")
        headers.append((header[1], header[2].strip(" \t")))
    return Head(first_line, headers)


def body_length(request: Head) -> int | None:
    """None for a chunked body. Where two readers could disagree, a request could hide in it."""
    lengths, encodings = request.values("content-length"), request.values("transfer-encoding")
    if [encoding.lower() for encoding in encodings] == ["chunked"] and not lengths:
        return None
    if encodings or not re.fullmatch(r"[0-9]{1,18}", length := ",".join(lengths or ["0"])):
        raise ValueError("The length of the body is unclear.")
    return int(length)


async def copy_body(reader: StreamReader, writer: StreamWriter, length: int | None) -> None:
    if length is not None:
        await _copy_exactly(reader, writer, length)
        return
    while True:
        if not (line := _CHUNK_SIZE.fullmatch(await reader.readline())):
            raise ValueError("A chunk is malformed.")
        size = int(line[1], 16)
        writer.write(b"%x\r\n" % size)
        await _copy_exactly(reader, writer, size)
        await reader.readline()
        writer.write(b"\r\n")
        if not size:
            return


async def copy_to_end(reader: StreamReader, writer: StreamWriter) -> None:
    while piece := await reader.read(_PIECE):
        writer.write(piece)
        await writer.drain()


async def discard_to_end(reader: StreamReader) -> None:
    while await reader.read(_PIECE):
        pass


async def _copy_exactly(reader: StreamReader, writer: StreamWriter, length: int) -> None:
    while length:
        if not (piece := await reader.read(min(length, _PIECE))):
            raise EOFError
        length -= len(piece)
        writer.write(piece)
        await writer.drain()
