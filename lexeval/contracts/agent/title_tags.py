"""Find out whose titles a program returned, when several contracts have the same title.

The program runs a second time on the tools' recorded results, in which each title is tagged with its contract's id.
If the result is the same apart from the tags, then the tags show which contract each row is about.
"""

import re
from collections.abc import Sequence
from typing import Any

from lexeval.contracts.agent.evidence import CONTRACT_ID
from lexeval.contracts.agent.values import strings

_TAG = re.compile(r"\x00[0-9a-f]{16}\x00")


def has_bare_titles(value: Any, tool_results: Sequence[Any]) -> bool:
    """Whether a program's result has the title of a contract, but no contract's id."""
    text = "\n".join(strings(value))
    if CONTRACT_ID.search(text):
        return False
    titles: set[str] = set()
    for result in tool_results:
        if isinstance(result, list):
            titles.update(record["title"] for record in result if _has_title(record))
    return any(title in text for title in titles)


def tagged(result: Any) -> Any:
    """Return a tool's result with each title tagged. A tag sorts before any letter, so titles keep their order."""
    if isinstance(result, list):
        return [tagged(record) for record in result]
    if _has_title(result):
        return result | {"title": f"{result['title']}\0{result['id']}\0"}
    return result


def untagged(value: Any) -> Any:
    """Return a plain value without its tags."""
    if isinstance(value, str):
        return _TAG.sub("", value)
    if isinstance(value, list):
        return [untagged(each) for each in value]
    if isinstance(value, dict):
        return {untagged(key): untagged(each) for key, each in value.items()}
    return value


def _has_title(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("title"), str) and "id" in record
