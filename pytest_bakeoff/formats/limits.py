"""How large an input may be, and how much of the machine an agent or a run of tests may use."""

from __future__ import annotations

from typing import Annotated

import msgspec

# Each is well above real use. They turn a wrong file into a quick refusal.
LONGEST_LINE_MB = 64
LARGEST_DOCUMENT_MB = 256
DEEPEST_NESTING = 100
LARGEST_PATCH_MB = 10
MOST_TRIALS = 200_000

Seconds = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
Positive = Annotated[int, msgspec.Meta(ge=1, le=10**9)]


class ResourceLimits(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Limits on a process and its descendants. Output over ``output_mb`` loses its middle."""

    memory_mb: Positive = 8192
    processes: Positive = 1024
    output_mb: Positive = 32


class AgentLimits(ResourceLimits):
    """Limits on an agent's processes together, and on the size of its patch."""

    patch_mb: Positive = LARGEST_PATCH_MB
