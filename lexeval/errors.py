"""The exception tree.

LexevalError
├── InputError              bad input or set-up; nothing was spent (exit code 2)
│   ├── DataError           a file, row or label cannot be used
│   ├── PriceError          a price is unknown or malformed
│   └── SetupError          a key, package, model or download is missing
├── StoppedError            stopped early; the work so far is saved (exit code 3)
│   ├── BudgetError         the next request would pass the cap
│   └── ServerError         the server refuses in a way that no retry mends
│       └── NothingAnsweredError    no answer came and nothing was spent (exit code 2)
└── RequestError            one request failed for good; the others go on

LexevalWarning              the result stands, but read this before publishing it
"""

from collections.abc import Iterable


class LexevalError(Exception):
    """Anything lexeval raises on purpose. The message names the cause and the fix."""


class InputError(LexevalError, ValueError):
    """Bad input or set-up; nothing was spent."""


class DataError(InputError):
    """A file, row or label cannot be used."""


class PriceError(InputError):
    """A price is unknown or malformed."""


class SetupError(InputError):
    """A key, package, model or download is missing."""


class StoppedError(LexevalError):
    """The work stopped early, and what was done is saved."""


class BudgetError(StoppedError):
    """The next request would pass the cap."""


class ServerError(StoppedError):
    """The server refuses in a way that no retry mends."""


class NothingAnsweredError(ServerError):
    """The server answered no request, and nothing was spent, so the set-up is the likely cause."""


class RequestError(LexevalError):
    """One request failed for good."""


class LexevalWarning(UserWarning):
    """The result stands, but there is something to know before publishing it."""


def unknown(what: str, name: str, valid: Iterable[str], *, hint: str = "") -> str:
    """Word a wrong choice: the closest valid name, then `hint` or else all the valid names."""
    from difflib import get_close_matches

    names = {choice.lower(): choice for choice in valid}
    guess = "".join(f" Did you mean {names[close]!r}?" for close in get_close_matches(name.lower(), names, n=1))
    return f"no {what} named {name!r}.{guess} {hint or 'Choose from: ' + ', '.join(names.values()) + '.'}"
