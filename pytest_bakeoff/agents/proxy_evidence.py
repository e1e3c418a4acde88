"""Checks a failure that was read from an agent's words against the replies that the proxy saw."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pytest_bakeoff.agents import failures
from pytest_bakeoff.agents.base import Failure
from pytest_bakeoff.sandbox.base import Finished
from pytest_bakeoff.sandbox.hosts import parse_host


def check_against_replies(
    failure: Failure | None, finished: Finished, provider_hosts: Sequence[str], changed_files: bool
) -> Failure | None:
    """Return the failure, confirmed or dropped by the replies, or one that only they show."""
    replies = finished.replies
    if replies is None or (failure and failure.evidence == "structured"):
        return failure
    if not replies:
        # With no work to show either, it may have failed on a missing key, before any request.
        return None if changed_files and failure in failures.REPLIES else failure
    host, status = replies[-1]
    if status and status >= 400 and not finished.exceeded:
        shown = failures.classify("", status)
        is_provider = any(parse_host(entry).covers(host) for entry in provider_hosts)
        if failure and failure in failures.REPLIES and (is_provider or failure == shown):
            return replace(failure, evidence="structured")
        # A 400 may be a full context, and some clients ask for optional pages that are not there.
        if is_provider and finished.exit_code and not failure and shown != failures.NOT_FOUND:
            return shown
    all_succeeded = all(reply.status and reply.status < 400 for reply in replies)
    return None if all_succeeded and failure in failures.REPLIES else failure
