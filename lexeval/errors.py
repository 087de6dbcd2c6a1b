"""The exception tree.

LexevalError
├── InputError              bad input or set-up; nothing was spent (exit code 2)
│   ├── DataError           a file, row or label cannot be used
│   ├── PriceError          a price is unknown or malformed
│   └── SetupError          a key, package, model or download is missing
├── StoppedError            stopped early; the work so far is saved (exit code 3)
│   ├── BudgetError         the next request would exceed the budget
│   └── ServerError         the server refuses in a way that a retry cannot fix
│       └── NothingAnsweredError    no answer came and nothing was spent (exit code 2)
└── RequestError            one request failed after all retries; the others continue

LexevalWarning              the result is valid, but read this before publishing it
"""

from collections.abc import Iterable


class LexevalError(Exception):
    """Any error that lexeval raises on purpose. The message names the cause and the fix."""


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
    """The next request would exceed the budget."""


class ServerError(StoppedError):
    """The server refuses in a way that a retry cannot fix."""


class NothingAnsweredError(ServerError):
    """The server answered no request, and nothing was spent, so the set-up is the likely cause."""


class RequestError(LexevalError):
    """One request failed after all retries."""


class LexevalWarning(UserWarning):
    """The result is valid, but there is something to know before publishing it."""


def unknown(what: str, name: str, valid: Iterable[str], *, hint: str = "") -> str:
    """Return the message for a name that is not one of the `valid` ones.

    It suggests the closest valid name, and ends with `hint`. Without a hint, it lists all the valid names.
    """
    from difflib import get_close_matches

    names = {choice.lower(): choice for choice in valid}
    message = f"no {what} named {name!r}."
    closest = get_close_matches(name.lower(), names, n=1)
    if closest:
        message += f" Did you mean {names[closest[0]]!r}?"
    if not hint:
        hint = f"Choose from: {', '.join(names.values())}."
    return f"{message} {hint}"
