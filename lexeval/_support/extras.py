"""Check for optional dependencies: the suites' extras, and torch, which does not run on every machine."""

from importlib.util import find_spec

from lexeval.errors import SetupError


def require(module: str, extra: str) -> None:
    """Raise an error with the install command if the top-level `module` is missing. Nothing is imported."""
    if find_spec(module) is None:
        raise SetupError(
            f'this needs {module}, which is not installed. In a clone of lexeval, run: pip install ".[{extra}]"'
        )


def require_torch(what: str) -> None:
    """Raise an error that says what works without torch, if it is missing."""
    if find_spec("torch") is None:
        raise SetupError(
            f"{what} needs torch, which is not installed. API models work without it: name one with --model. Or run "
            '`pip install "torch>=2.6" sentence-transformers`; that version does not exist for Intel Macs.'
        )
