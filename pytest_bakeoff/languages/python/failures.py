"""How Python and pytest word a failure."""

from pytest_bakeoff.languages.failures import FailurePatterns

PYTHON_FAILURES = FailurePatterns(
    timeout=r"(\w+: )?Timeout \(?>",
    import_error=r"\b(ModuleNotFound|Import)Error\b",
    syntax_error=r"\b(Syntax|Indentation|Tab)Error\b",
    missing_name=r"(?:has no attribute|keyword argument|NameError: name) '(\w+)'"
    r"|AttributeError: (\w+)$",
    undefined_variable="NameError",
    exception_name=rf"{FailurePatterns.exception_name}|\b(?:StopIteration|SystemExit)\b",
)
