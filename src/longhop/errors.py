"""Failures that the commands report in a few words instead of a traceback."""

import re
import shlex
from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class UserError(ValueError):
    """Something the user can put right. The message gives the cause and the remedy."""


class CodeChangedError(UserError):
    """Stops a whole sweep, whose other jobs would mix two versions of the code in one study."""


def typed(key: str, value: str | list[str]) -> str:
    """A setting as it must be typed, to pass both the shell and Hydra's grammar."""

    def quoted(text: str) -> str:
        if re.fullmatch(r"[A-Za-z_/][\w./-]*", text, re.ASCII):
            return text
        # Backslashes count double only before a quote or an interpolation.
        return "'" + re.sub(r"(\\*)('|\$\{)", r"\1\1\\\2", text) + "'"

    text = quoted(value) if isinstance(value, str) else f"[{','.join(map(quoted, value))}]"
    if key.startswith("--"):  # an option of a command that is not Hydra's
        return shlex.join([key, str(value)])
    setting = f"{key}={text}"
    if "'" in setting and not re.search(r'["$`\\!]', setting):
        return f'"{setting}"'
    return shlex.quote(setting)


def some(items: Sequence[str], shown: int = 12) -> str:
    more = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + more


def choices(wrong: object, options: Iterable[str]) -> str:
    """The sentence that follows a misspelt name."""
    options = sorted(options)
    if close := get_close_matches(str(wrong), options, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(options)}." if options else ""
