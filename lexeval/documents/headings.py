"""Tell a section that says something from one that is only a heading, a page number or a footer."""

import re

_NUMBER = r"(?:\d{1,3}(?:\.\d{1,3})*|[IVX]{1,6}|[ivx]{1,6})"
_PAGE_LINE = re.compile(
    rf"[-–—(\[ ]*(?:(?i:page|p\.|seite) ?)?(?:[A-Z]{{1,2}} ?- ?)?{_NUMBER}(?: ?(?i:of|/|von) ?\d{{1,4}})?[-–—)\]. ]*"
)
_FILING_FOOTER = re.compile(r"Source: .{1,120}, \d{1,2}/\d{1,2}/\d{4}")
_NUMBERING = re.compile(
    rf"(?:(?i:article|section|clause|part|schedule|exhibit|appendix|annex|attachment)\s+(?:{_NUMBER}|[A-Z]{{1,2}})"
    rf"(?:-\d{{1,2}})?|{_NUMBER}|\(?[a-zA-Z]\)|[a-zA-Z]\.(?=\s))(?!\w)[\s.):–—-]*"
)
_LEADER_DOTS = re.compile(r"\s*\.{4,}\s*\d{0,3}$")
_LONGEST_SECTION = 400
_LONGEST_HEADING = 12
_SMALL_WORDS = {"a", "an", "and", "as", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "upon", "with"}
_STATEMENT_WORDS = {"shall", "will", "may", "must", "is", "are", "has", "have", "means", "no", "not", "all", "only"}


def is_bare(text: str, title: str = "") -> bool:
    """Whether a section has nothing but one heading, page numbers and footers. In doubt, it is not bare.

    Args:
        text: The whole section.
        title: Its heading, if one was found.

    >>> is_bare("19. Miscellaneous.\\n\\n- 12 -"), is_bare("19. Governing Law: Ohio")
    (True, False)
    """
    if len(text) > _LONGEST_SECTION:
        return False
    lines: dict[str, str] = {}
    for line in text.splitlines():
        line = line.strip()
        if _PAGE_LINE.fullmatch(line) or _FILING_FOOTER.fullmatch(line):
            continue
        if numbering := _NUMBERING.match(line):
            line = line[numbering.end() :]
        line = _LEADER_DOTS.sub("", line)
        if letters := "".join(filter(str.isalnum, line)).casefold():
            lines.setdefault(letters, line)  # a heading may be printed twice
    return len(lines) <= 1 and all(_is_heading(line, title) for line in lines.values())


def _is_heading(line: str, title: str) -> bool:
    # A figure, or anything after a colon, a tab or a full stop, may be a term of the contract.
    if re.search(r"\d|(?::|\t|\.\s|\s[-–—]\s).*\w", line):
        return False
    words = re.findall(r"[^\W\d_]+(?:['’-][^\W\d_]+)*", line)
    if len(words) > _LONGEST_HEADING or any(word.casefold() in _STATEMENT_WORDS for word in words):
        return False
    if line.isupper() and line.endswith(".") and len(set(map(str.casefold, words)) - _SMALL_WORDS) > 3:
        return False  # disclaimers are sentences in capitals
    if line == title:
        return True
    return all(word[0].isupper() or word in _SMALL_WORDS for word in words)
