"""Classifying a provider's errors as transient or not, each with its remedy."""

from __future__ import annotations

import re

from pytest_bakeoff.agents.base import Failure

REFUSED_KEY = Failure("the provider refused the key or login. Set a valid one, or log in again.")
NO_CREDIT = Failure("the account's credit or quota is used up. Add some, or wait for its reset.")
USAGE_LIMIT = Failure(
    "the account's usage limit is reached. Resume the run when it is reset.", stops_agent=True
)
RATE_LIMIT = Failure("the provider's rate limit was reached. Lower 'max_parallel'.", transient=True)
OVERLOAD = Failure("the provider is overloaded or failing. Try again later.", transient=True)
FORBIDDEN = Failure(
    "the request was forbidden. Check that 'network' allows the provider's host, and that the key "
    "may use the model."
)
NOT_FOUND = Failure("the provider does not know the model. Check 'model' and the base URL.")
UNREACHABLE = Failure(
    "the provider cannot be reached. Check the connection, the base URL and 'network'.",
    transient=True,
)
API_ERROR = Failure("an error from the provider's API ended the run. Read the agent's output.")
# The failures that only a provider's reply can cause.
REPLIES = (REFUSED_KEY, NO_CREDIT, USAGE_LIMIT, RATE_LIMIT, OVERLOAD, NOT_FOUND, API_ERROR)

_STATUS = re.compile(
    r"(?:status|code|(?:\b|API|Client|Server|HTTP)error|HTTP(?:/[\d.]+)?)[\s:=\"'\\(]{1,6}"
    r"(4\d\d|50[0-4]|52\d)\b"
    r"|\b([45]\d\d):? (?:Unauthorized|Too Many Requests|Service Unavailable|Client Error)",
    re.IGNORECASE,
)
_BY_STATUS = {
    401: REFUSED_KEY,
    402: NO_CREDIT,
    403: FORBIDDEN,
    404: NOT_FOUND,
    408: UNREACHABLE,
    429: RATE_LIMIT,
}
# These override the status: providers send them as 400 or 429.
_DEFINITE_PATTERNS = {
    USAGE_LIMIT: r"(hit|reached) your (?!(\w+ )?rate)([\w-]+ ){0,3}limit|out of (extra )?usage"
    r"|(usage|session|weekly|daily|monthly|\d-hour)[_ ]limit[_ ](has been |is )?(reached|exceeded)"
    r"|daily quota|spend(ing)? (cap|limit)",
    NO_CREDIT: r"insufficient[_ ](quota|credits|balance)|credit balance is too low"
    r"|out of credits|quota exceeded\. check",
    REFUSED_KEY: r"(invalid|incorrect)[_ ](x-)?api[-_ ]?key"
    r"|api[_ ]key[_ ](is )?(not valid|invalid)|(api[_ ]key|token)[_ ](has |is )?expired",
}
_FALLBACK_PATTERNS = {
    REFUSED_KEY: r"authentication[_ ]?(error|failed)|not logged in|refresh token|invalid_grant",
    RATE_LIMIT: r"rate[-_ ]?limit|too many requests|resource[_ ](has been )?exhausted",
    OVERLOAD: r"overloaded|high demand|at capacity|service ?unavailable|internal ?server ?error"
    r"|bad ?gateway",
    FORBIDDEN: r"PermissionDeniedError|ProxyError",
    NOT_FOUND: r"\bNotFoundError|model_not_found",
    UNREACHABLE: r"connection ?(error|failed|refused|reset)|(unable to|cannot) connect|fetch failed"
    r"|stream disconnected|error sending request|request timed out|\bTimeout\b|ECONN[A-Z]+",
}
# A full context, or a limit on turns, spending or length that the agent's own work has reached.
_OWN_LIMIT = re.compile(
    r"context[-_ ]?(window|length|limit|size|overflow)|(prompt|input|conversation) (is )?too long"
    r"|input token count.*exceeds|maximum prompt length|request[_ ](entity )?too[_ ]large"
    r"|max(imum)?[_ ](number of |session )?(turns|budget)|output ?(token maximum|length)"
    r"|max_output_tokens|maximum output token limit|loop detect(ed|ion)",
    re.IGNORECASE,
)


def classify(message: str, status: float | None = None) -> Failure | None:
    """Return the failure that an error from a model's API stands for.

    Return None if it is of no known kind.
    """
    if plain := _first_match(_DEFINITE_PATTERNS, message):
        return plain
    if status is None and (found := _STATUS.search(message)):
        status = int(found[1] or found[2])
    if status is None:
        return _first_match(_FALLBACK_PATTERNS, message)
    return OVERLOAD if status >= 500 else _BY_STATUS.get(int(status))


def classify_final_error(message: str, status: float | None = None) -> Failure | None:
    """Return the failure for an API error that ended a run, or None if the agent caused it."""
    known = classify(message, status)
    is_refusal = known in (REFUSED_KEY, NO_CREDIT, RATE_LIMIT) or status == 429
    if status == 413 or (_OWN_LIMIT.search(message) and not is_refusal):
        return None
    return known or API_ERROR


def _first_match(patterns: dict[Failure, str], message: str) -> Failure | None:
    found = (kind for kind, words in patterns.items() if re.search(words, message, re.IGNORECASE))
    return next(found, None)
