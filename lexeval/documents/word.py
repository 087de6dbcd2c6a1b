"""The text of a Word file (ECMA-376), with its tracked changes accepted and its automatic numbers written out."""

import io
import posixpath
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from lxml import etree

from lexeval.documents.marks import RAISED_END, RAISED_START, TICKED, UNTICKED, resolve_marks
from lexeval.documents.numerals import numeral
from lexeval.documents.tidy import tidy
from lexeval.documents.unread import placeholder
from lexeval.errors import DataError

MAX_PART_BYTES = 100_000_000
_LEFT_OUT = frozenset(["del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"])
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_STYLES = {
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalZero": "01",
    "cardinalText": "One",
}
_WINGDINGS_BOXES = {
    "Wingdings": {"FE": TICKED, "FD": TICKED, "78": TICKED, "A8": UNTICKED, "6F": UNTICKED, "71": UNTICKED},
    "Wingdings 2": {"52": TICKED, "53": TICKED, "54": TICKED, "A3": UNTICKED},
}
_SMALLEST_SCAN = 30 * 914_400**2  # 30 square inches, in Word's units
_LONGEST_CHAIN = 20  # of styles based on one another, which a damaged file may close into a ring


def word_text(data: bytes, read_embedded: Callable[[bytes], str]) -> str:
    """The tidied text of a .docx file's body, then of its notes. Comments, headers and footers are left out.

    `read_embedded` returns the text of a file that is embedded in it.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            main = _related(package, "")["officeDocument"]
            names = _related(package, main) | {"main": main}
            parts = {
                kind: _part(package, names[kind]) if kind in names else etree.Element("none")
                for kind in ("main", "styles", "numbering", "footnotes", "endnotes")
            }
            if etree.QName(parts["main"]).localname != "document":
                raise KeyError(main)
            embedded = _embedded_texts(package, main, parts["main"], read_embedded)
        body = _Body(parts["styles"], parts["numbering"], embedded)
        return tidy(resolve_marks("".join(body.text(parts[kind]) for kind in ("main", "footnotes", "endnotes"))))
    except (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, KeyError, EOFError, RuntimeError):
        raise DataError("not a Word file, or a damaged one. Open it in Word and save it as .docx.") from None


def _content(package: zipfile.ZipFile, name: str) -> bytes:
    if package.getinfo(name).file_size > MAX_PART_BYTES:
        raise DataError(f"more than {MAX_PART_BYTES // 10**6} MB when unpacked. Split it into smaller files.")
    return package.read(name)


def _part(package: zipfile.ZipFile, name: str) -> Any:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(_content(package, name), parser)


def _links(package: zipfile.ZipFile, name: str) -> Iterator[tuple[Any, str]]:
    """Each reference of a part to another, and the other part's name."""
    folder, file = posixpath.split(name)
    listing = posixpath.join(folder, "_rels", f"{file}.rels")
    if listing in package.namelist():
        for link in _part(package, listing):
            yield link, posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))).lstrip("/")


def _related(package: zipfile.ZipFile, name: str) -> dict[str, str]:
    """The parts that a part refers to, by their kind."""
    return {link.get("Type", "").rpartition("/")[2]: target for link, target in _links(package, name)}


def _embedded_texts(
    package: zipfile.ZipFile, name: str, document: Any, read_embedded: Callable[[bytes], str]
) -> dict[Any, str]:
    """Return the text for each element that embeds a file, and a placeholder for each picture of a page's size."""
    targets = {link.get("Id"): target for link, target in _links(package, name)}
    stored = set(package.namelist())
    texts = {}
    for element in document.iter("{*}altChunk", "{*}OLEObject", "{*}blip"):
        target = targets.get(_attribute(element, "id") or _attribute(element, "embed"), "")
        if etree.QName(element).localname == "blip":
            size = _find(next(element.iterancestors("{*}inline", "{*}anchor"), None), "extent")
            if size is not None and target in stored and int(size.get("cx")) * int(size.get("cy")) > _SMALLEST_SCAN:
                texts[element] = placeholder("a large picture", _content(package, target))
        elif target in stored:
            texts[element] = f"\n\n{read_embedded(_content(package, target))}\n\n"
        else:
            texts[element] = placeholder("a linked file", target.encode())
    return texts


def _form_value(field: Any) -> str:
    """Return the state of a check box or the choice in a drop-down list. A text field's value is ordinary text."""
    if (box := _find(field, "checkBox")) is not None:
        return TICKED if _is_on(_value(box, "checked") or _value(box, "default")) else UNTICKED
    entries = field.findall("{*}ddList/{*}listEntry")
    chosen = _whole(_value(field, "ddList/result") or _value(field, "ddList/default"), 0)
    if chosen >= len(entries):
        return ""
    return _attribute(entries[chosen], "val") or ""


def _symbol(element: Any) -> str:
    boxes = _WINGDINGS_BOXES.get(_attribute(element, "font") or "", {})
    return boxes.get((_attribute(element, "char") or "")[-2:].upper(), "")


def _find(element: Any, path: str) -> Any:
    """A descendant, in the namespace of either flavour of the format."""
    return None if element is None else element.find("{*}" + path.replace("/", "/{*}"))


def _attribute(element: Any, name: str) -> str | None:
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), None)


def _value(element: Any, path: str) -> str | None:
    """A property's value. A switch that is present with no value is on."""
    child = _find(element, path)
    return None if child is None else _attribute(child, "val") or "on"


def _is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


def _whole(value: str | None, default: int) -> int:
    return int(value) if value and re.fullmatch("[0-9]{1,6}", value) else default


class _Body:
    """Reads paragraphs in order, counting the numbered ones."""

    def __init__(self, styles: Any, numbering: Any, embedded: dict[Any, str]) -> None:
        self.embedded = embedded
        self.styles = {_attribute(each, "styleId"): each for each in styles.iterfind("{*}style")}
        self.lists = {_attribute(each, "numId"): each for each in numbering.iterfind("{*}num")}
        self.schemes = {_attribute(each, "abstractNumId"): each for each in numbering.iterfind("{*}abstractNum")}
        self.counts: dict[Any, dict[int, int]] = defaultdict(dict)
        self.restarted: set[tuple[str | None, int]] = set()
        self.carried = ""

    def text(self, element: Any, style: str | None = None) -> str:
        return "".join(self._text(child, style) for child in element.iterchildren("{*}*"))

    def _text(self, element: Any, style: str | None) -> str:
        tag = element.tag.rpartition("}")[2]
        if tag == "t":
            return str(element.text or "")
        if tag in _LEFT_OUT:
            return ""
        if tag == "r":
            return self._run(element, style)
        if tag == "ffData":
            return _form_value(element)
        if tag == "sym":
            return _symbol(element)
        if element in self.embedded:
            return self.embedded[element]
        if tag == "p":
            return self._paragraph(element)
        if tag == "tr":
            return "" if _find(element, "trPr/del") is not None else f"{self.text(element)}\n"
        if tag == "tc":
            return "" if _find(element, "tcPr/cellDel") is not None else f"{self.text(element).strip()}\t"
        if tag in ("tbl", "txbxContent"):
            return f"\n\n{self.text(element)}\n\n"
        return _CHARACTERS.get(tag) or self.text(element, style)

    def _paragraph(self, paragraph: Any) -> str:
        style = _value(paragraph, "pPr/pStyle")
        text, self.carried = self.carried, ""
        text += self.text(paragraph, style)
        if any(_find(paragraph, f"pPr/rPr/{change}") is not None for change in ("del", "moveFrom")):
            if paragraph.getnext() is not None and paragraph.getnext().tag == paragraph.tag:
                self.carried = text  # its mark is deleted, so it runs on into the next
                return ""
            return f"{text}\n\n"
        number = self._number(paragraph, style)
        return f"{number} {text}\n\n" if text.strip() else ""

    def _chain(self, style: str | None) -> Iterator[Any]:
        for _ in range(_LONGEST_CHAIN):
            if style not in self.styles:
                return
            yield self.styles[style]
            style = _value(self.styles[style], "basedOn")

    def _run(self, run: Any, style: str | None) -> str:
        owners = [run, *self._chain(_value(run, "rPr/rStyle")), *self._chain(style)]
        if any(_is_on(_first(owners, f"rPr/{switch}")) for switch in ("strike", "dstrike", "vanish")):
            return ""
        text = self.text(run, style)
        if text and _first(owners, "rPr/vertAlign") == "superscript":
            return f"{RAISED_START}{text}{RAISED_END}"
        return text

    def _number(self, paragraph: Any, style: str | None) -> str:
        owners = [paragraph, *self._chain(style)]
        name = _first(owners, "pPr/numPr/numId")
        scheme = self.schemes.get(_value(self.lists.get(name), "abstractNumId"))
        if linked := _value(scheme, "numStyleLink"):
            target = self.lists.get(_value(self.styles.get(linked), "pPr/numPr/numId"))
            scheme = self.schemes.get(_value(target, "abstractNumId"))
        if scheme is None:
            return ""
        levels = _by_level(scheme, "lvl")
        overrides = _by_level(self.lists[name], "lvlOverride")
        levels |= {depth: own for depth, each in overrides.items() if (own := _find(each, "lvl")) is not None}
        of_style = next((depth for depth, each in levels.items() if style and _value(each, "pStyle") == style), 0)
        depth = _whole(_first(owners, "pPr/numPr/ilvl"), of_style)
        # Lists of one scheme count on from one another, unless one sets a new start.
        counts = self.counts[scheme]
        if (start := _value(overrides.get(depth), "startOverride")) and (name, depth) not in self.restarted:
            self.restarted.add((name, depth))
            counts[depth] = _whole(start, 1) - 1
        _advance(counts, levels, depth)
        return _label(counts, levels, depth)


def _first(owners: list[Any], path: str) -> str | None:
    return next((value for each in owners if (value := _value(each, path))), None)


def _by_level(element: Any, tag: str) -> dict[int, Any]:
    return {_whole(_attribute(each, "ilvl"), 0): each for each in element.iterfind(f"{{*}}{tag}")}


def _advance(counts: dict[int, int], levels: dict[int, Any], depth: int) -> None:
    counts[depth] = counts[depth] + 1 if depth in counts else _whole(_value(levels.get(depth), "start"), 0)
    for other, level in levels.items():
        if other < depth:
            counts.setdefault(other, _whole(_value(level, "start"), 0))
        elif other > depth and depth < _whole(_value(level, "lvlRestart"), other):
            counts.pop(other, None)


def _label(counts: dict[int, int], levels: dict[int, Any], depth: int) -> str:
    level = levels.get(depth)
    if _value(level, "numFmt") == "bullet":
        return "•"

    def drawn(place: re.Match[str]) -> str:
        kind = _value(levels.get(int(place[1]) - 1), "numFmt") or ""
        style = "1" if _is_on(_value(level, "isLgl")) and kind != "decimalZero" else _STYLES.get(kind, "1")
        return "" if kind == "none" else numeral(counts.get(int(place[1]) - 1, 1), style)

    form = _find(level, "lvlText")
    return "" if form is None else re.sub("%([1-9])", drawn, (_attribute(form, "val") or "")[:100])
