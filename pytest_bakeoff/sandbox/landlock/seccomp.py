"""A seccomp filter for the ways around Landlock: other protocols, io_uring and keyrings."""

from __future__ import annotations

import errno
import os
import socket
import struct
from typing import NamedTuple

from pytest_bakeoff.sandbox.landlock.rulesets import ABI_TRUNCATION, ABI_UNIX_SOCKETS

# What the kernel's audit interface calls each processor.
ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# In the order of ARCHITECTURES.
_NUMBERS = {
    "add_key": (248, 217),
    "io_uring_setup": (425, 425),
    "keyctl": (250, 219),
    "open": (2, None),
    "openat": (257, 56),
    "openat2": (437, 437),
    "request_key": (249, 218),
    "sendmmsg": (307, 269),
    "sendmsg": (46, 211),
    "sendto": (44, 206),
    "socket": (41, 198),
    "socketpair": (53, 199),
    "truncate": (76, 45),
}
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_FIRST_X32_NUMBER = 0x40000000
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_DENY, _ABSENT, _UNSUPPORTED = _FAIL | errno.EACCES, _FAIL | errno.ENOSYS, _FAIL | errno.EOPNOTSUPP
_SOCKET_TYPE = 0xF
_FAST_OPEN = 0x20000000


class _Argument(NamedTuple):
    position: int
    equals: int
    mask: int = 0xFFFFFFFF


_Rule = tuple[str, list[_Argument], int]


def seccomp_filter(machine: str, abi: int) -> bytes:
    """Return the filter as a BPF program for this processor and Landlock version."""
    program = [
        _instruction(_LOAD, _ARCHITECTURE_AT),
        _instruction(_IF_EQUAL, ARCHITECTURES[machine], skip_if_so=1),
        _instruction(_RETURN, _ABSENT),
        _instruction(_LOAD, _NUMBER_AT),
        _instruction(_IF_AT_LEAST, _FIRST_X32_NUMBER, skip_if_not=1),
        _instruction(_RETURN, _ABSENT),
    ]
    for call, arguments, action in _rules(abi):
        number = _NUMBERS[call][list(ARCHITECTURES).index(machine)]
        if number is not None:
            program += _compile_rule(number, arguments, action)
    return b"".join([*program, _instruction(_RETURN, _ALLOW)])


def _rules(abi: int) -> list[_Rule]:
    """Return the filter's rules in order. The first that matches decides."""
    stream = _Argument(1, socket.SOCK_STREAM, _SOCKET_TYPE)
    rules: list[_Rule] = [
        ("socket", [_Argument(0, family), stream, _Argument(2, protocol)], _ALLOW)
        for family in (socket.AF_INET, socket.AF_INET6)
        for protocol in (0, socket.IPPROTO_TCP)
    ]
    # For listing the network's interfaces.
    rules += [("socket", [_Argument(0, socket.AF_NETLINK), _Argument(2, 0)], _ALLOW)]
    unix = _Argument(0, socket.AF_UNIX)
    if abi >= ABI_UNIX_SOCKETS:
        rules += [(call, [unix], _ALLOW) for call in ("socket", "socketpair")]
    else:
        # One of a pair of datagram sockets could still send to any path.
        packets = _Argument(1, socket.SOCK_SEQPACKET, _SOCKET_TYPE)
        rules += [("socketpair", [unix, kind], _ALLOW) for kind in (stream, packets)]
    rules += [(call, [], _DENY) for call in ("socket", "socketpair")]
    # TCP Fast Open connects without the call that Landlock checks.
    for call, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):
        rules += [(call, [_Argument(flags, _FAST_OPEN, _FAST_OPEN)], _UNSUPPORTED)]
    rules += [
        (call, [], _ABSENT) for call in ("io_uring_setup", "add_key", "keyctl", "request_key")
    ]
    if abi < ABI_TRUNCATION:
        rules += [("truncate", [], _DENY), ("openat2", [], _ABSENT)]
        for call, flags in (("open", 1), ("openat", 2)):
            for unchecked in (os.O_RDONLY, os.O_ACCMODE):
                emptying = _Argument(flags, os.O_TRUNC | unchecked, os.O_TRUNC | os.O_ACCMODE)
                rules += [(call, [emptying], _DENY)]
    return rules


def _compile_rule(number: int, arguments: list[_Argument], action: int) -> list[bytes]:
    """Compile one rule to BPF, from its end so that each jump's length is known."""
    block = [_instruction(_RETURN, action)]
    for argument in arguments:
        block[:0] = [
            _instruction(_LOAD, _ARGUMENTS_AT + 8 * argument.position),
            _instruction(_AND, argument.mask),
            _instruction(_IF_EQUAL, argument.equals, skip_if_not=len(block)),
        ]
    return [
        _instruction(_LOAD, _NUMBER_AT),
        _instruction(_IF_EQUAL, number, skip_if_not=len(block)),
        *block,
    ]


def _instruction(code: int, operand: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("=HBBI", code, skip_if_so, skip_if_not, operand)
