"""Removing code and local paths from results, so that they can be published."""

from __future__ import annotations

from collections.abc import Iterable

import msgspec

from pytest_bakeoff.formats.flags import code_of
from pytest_bakeoff.formats.results import Result


def without_code(results: Iterable[Result]) -> list[Result]:
    return [
        msgspec.structs.replace(
            result,
            reason=None,
            failed_tests=[],
            stray_paths=[],
            flags=list(map(code_of, result.flags)),
            artifacts=None,
            agent_config=result.agent_config
            and {
                key: value
                for key, value in result.agent_config.items()
                if key in ("preset", "model") or isinstance(value, (int, float))
            },
        )
        for result in results
    ]
