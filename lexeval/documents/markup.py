"""The text of an HTML page or a text file, without what is struck out or hidden."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from lxml import etree

from lexeval.documents.marks import RAISED_END, RAISED_START, TICKED, UNTICKED, resolve_marks
from lexeval.documents.numerals import numeral
from lexeval.documents.tidy import tidy

_BLOCK = re.compile("p|div|h[1-6]|table|[uod]l|li|d[td]|pre|blockquote|center|hr|section|page")
_UNSEEN_TAGS = frozenset(["head", "title", "script", "style", "template", "ix:header", "s", "strike", "del"])
_UNSEEN_STYLE = re.compile(r"line-through|display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_RAISED_STYLE = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
_SELECTOR = re.compile(r"([\w-]*)(?:\.([\w-]+))?")
_HTML = re.compile(r"<(?:html|body|p|div|font|br|td|span|h[1-6])(?:\s[^<>]{0,2000})?/?>", re.IGNORECASE)
_PAGE_MARKUP = re.compile(r"<PAGE>[ \t]*\d*|</?(?:TABLE|CAPTION|S|C|FN|R|PRE)>", re.IGNORECASE)
_BOLD = re.compile(r"\*\*(?<![*\w[]\*\*)([\w\"“][^*\n]{0,200}[^\s*])\*\*(?![*\w])")
_STRUCK = re.compile(r"~~(?<!~~~)[^~\s][^~]{0,5000}(?<!\s)~~(?!~)|<(del|strike)>[^<]{0,5000}</\1>", re.IGNORECASE)
# EDGAR marks a table's first column with an <S> that is never closed, and strikes nothing.
_STUB_COLUMN = re.compile(r"<[Ss]>(?=\s*<[Cc]>)")


def plain_text(content: str) -> str:
    """The tidied text of an HTML page, or of a text file with Markdown's strikes and bold or EDGAR's marks."""
    if not _HTML.search(content, 0, 20_000):
        return tidy(_PAGE_MARKUP.sub(" ", _BOLD.sub(r"\1", _STRUCK.sub("", content))))
    unseen = _UNSEEN_TAGS if "</s>" in content or "</S>" in content else _UNSEEN_TAGS - {"s"}
    parser = etree.HTMLParser(target=_TextOfPage(unseen), huge_tree=True)
    parser.feed(_STUB_COLUMN.sub(" ", content))
    return tidy(resolve_marks(str(parser.close())))


@dataclass(slots=True)
class _OpenList:
    """An open list: the style of its numbers, if it has any, and the last one drawn."""

    style: str | None
    count: int


class _TextOfPage:
    """An lxml parser target. It builds no tree, so EDGAR's thousands of unclosed tags meet no depth limit."""

    def __init__(self, unseen: frozenset[str]) -> None:
        self.unseen = {(tag, "") for tag in unseen}
        self.parts: list[str] = []
        self.sheet: list[str] | None = None
        self.lists: list[_OpenList] = []
        self.hidden = self.preformatted = 0
        self.cell_start: int | None = None
        self.number = ""
        self.raised: list[bool] = []  # for each open element

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag == "style":
            self.sheet = []
        if self.hidden or self._is_unseen(tag, attributes):
            self.hidden += 1
            return
        self.preformatted += tag == "pre"
        self.raised.append(tag == "sup" or bool(_RAISED_STYLE.search(attributes.get("style", ""))))
        if self.raised[-1]:
            self.parts.append(RAISED_START)
        if tag in ("td", "th"):
            self.cell_start = len(self.parts)
        elif tag == "br":
            self.parts.append("\n")
        elif tag == "input" and attributes.get("type", "text").lower() in ("text", "date", "number"):
            self.data(attributes.get("value", ""))
        elif tag == "input" and attributes["type"].lower() in ("checkbox", "radio"):
            self.data(TICKED if "checked" in attributes else UNTICKED)
        elif _BLOCK.fullmatch(tag):
            self.parts.append("\n\n")
            self._count(tag, attributes)

    def end(self, tag: str) -> None:
        if tag == "style" and self.sheet is not None:
            self._read_sheet("".join(self.sheet))
            self.sheet = None
        if self.hidden:
            self.hidden -= 1
            return
        self.preformatted -= tag == "pre"
        if self.raised and self.raised.pop():
            self.parts.append(RAISED_END)
        if tag in ("td", "th") and self.cell_start is not None:
            # Filers lay out "1." and its paragraph as two cells, which have to stay on one line.
            self.parts[self.cell_start :] = ["".join(self.parts[self.cell_start :]).strip(), "\t"]
            self.cell_start = None
        elif tag == "tr":
            self.parts.append("\n")
        elif _BLOCK.fullmatch(tag):
            self.parts.append("\n\n")
            if tag in ("ol", "ul") and self.lists:
                self.lists.pop()
            if tag == "li":
                self.number = ""

    def data(self, text: str) -> None:
        if self.sheet is not None:
            self.sheet.append(text)
        elif not self.hidden:
            if self.number and text.strip():
                text, self.number = f"{self.number} {text}", ""
            self.parts.append(text if self.preformatted else re.sub(r"\s+", " ", text))

    def close(self) -> str:
        return "".join(self.parts)

    def _is_unseen(self, tag: str, attributes: Mapping[str, str]) -> bool:
        if (tag, "") in self.unseen or "hidden" in attributes or _UNSEEN_STYLE.search(attributes.get("style", "")):
            return True
        if tag == "option" and "selected" not in attributes:
            return True
        names = attributes.get("class", "").split()
        return any((tag, name) in self.unseen or ("", name) in self.unseen for name in names)

    def _read_sheet(self, sheet: str) -> None:
        """Note the tags and classes that a style sheet strikes out, as Word's and Google's exports do."""
        for rule in re.sub(r"/\*[^*]*\*/|<!--", "", sheet).split("}"):
            selectors, _, style = rule.partition("{")
            if _UNSEEN_STYLE.search(style):
                simple = (_SELECTOR.fullmatch(selector.strip()) for selector in selectors.split(","))
                self.unseen.update((match[1].lower(), match[2] or "") for match in simple if match)

    def _count(self, tag: str, attributes: Mapping[str, str]) -> None:
        number = attributes.get("value" if tag == "li" else "start", "")
        count = int(number) - 1 if re.fullmatch("[0-9]{1,6}", number) else None
        if tag in ("ol", "ul"):
            numbered = tag == "ol" and not re.search(r"list-style[\w-]*\s*:\s*none", attributes.get("style", ""))
            self.lists.append(_OpenList(attributes.get("type", "1") if numbered else None, count or 0))
        elif tag == "li" and self.lists and (style := self.lists[-1].style):
            listing = self.lists[-1]
            listing.count = (listing.count if count is None else count) + 1
            self.number = f"{numeral(listing.count, style)}."
