"""Three BM25 indexes of the law, and the counts that say how central each section is.

A question in everyday words seldom matches the subsection that answers it. So each section also has a profile, which
adds the sentences that cite it and its regulations' words to its own, and an outline, which is its headings alone.
"""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexeval._support.extras import require
from lexeval.errors import DataError, InputError
from lexeval.tax.law.citation import find_citations
from lexeval.tax.law.section import Section
from lexeval.tax.law.store import LawFile
from lexeval.tax.search.hierarchy import Hierarchy
from lexeval.tax.search.words import stem, stems, words

METHOD = 1
"""Raised whenever the same law would give other indexes, so that they are built again."""

Scores = NDArray[np.float32]
_SATURATION = {"documents": 1.5, "profiles": 4.0, "outlines": 1.5}
_COMMON = 5
"""A word belongs to the law's vocabulary once this many documents use it."""
_SENTENCE = re.compile(r"(?<=[.;]) (?=[A-Z])")


class KeywordIndex:
    """The indexes of one law file. They are built if they are missing."""

    def __init__(self, store: LawFile, layout: Hierarchy) -> None:
        require("bm25s", "tax")
        import bm25s

        folder = store.path.with_name(f"keywords-{METHOD}-{store.digest}")
        if not folder.is_dir():
            _build(store, layout, folder)
        try:
            self._indexes = {
                name: bm25s.BM25.load(folder / name, mmap=True, show_progress=False) for name in _SATURATION
            }
            counts = json.loads((folder / "counts.json").read_bytes())
            self.vocabulary: list[str] = counts["vocabulary"]
            self.citers, self.sizes = (np.array(counts[name], np.float32) for name in ("citers", "sizes"))
        except (OSError, ValueError, KeyError, EOFError) as error:
            raise DataError(f"{folder} is damaged ({error}). Delete it, and it will be built again.") from None

    def scores(self, name: str, terms: Iterable[str]) -> Scores:
        """The BM25 score of each of the `documents`, `profiles` or `outlines`. A repeated term counts once."""
        index = self._indexes[name]
        scores: Scores = index.get_scores_from_ids(index.get_tokens_ids(sorted(set(terms))))
        return scores


def _build(store: LawFile, layout: Hierarchy, folder: Path) -> None:
    documents, seen = [], Counter[str]()
    texts: list[list[str]] = [[] for _ in range(store.section_count)]
    for section, document in zip(layout.section_of, store.documents(), strict=True):
        seen.update(set(own := words(document.text)))
        texts[section] += (terms := list(map(stem, own)))
        documents.append(terms + 2 * stems(document.heading))
    outlines, profiles, citers = [], [list(text) for text in texts], [0] * len(texts)
    for i, each in enumerate(store.sections()):
        outlines.append(2 * stems(each.heading) + stems(" ".join(line.heading for line in each.lines)))
        profiles[i] += 3 * stems(each.heading) + 2 * outlines[i]
        if layout.parent[i] != i:
            profiles[layout.parent[i]] += texts[i][::3]  # a regulation's words count a third as much
        for cited, terms in _references(each, layout).items():
            profiles[cited] += terms
            citers[cited] += 1
    vocabulary = sorted(word for word, count in seen.items() if count >= _COMMON and len(word) > 2)
    counts = {"vocabulary": vocabulary, "citers": citers, "sizes": [*map(len, texts)]}
    _save(folder, {"documents": documents, "profiles": profiles, "outlines": outlines}, counts)


def _references(section: Section, layout: Hierarchy) -> dict[int, list[str]]:
    """The other sections that a Code section cites, each with the words of the sentences that do."""
    words_by_section: dict[int, list[str]] = {}
    for line in section.lines if section.source == "usc" else ():
        for sentence in _SENTENCE.split(line.text) if "ection" in line.text else ():
            numbers = {citation.section for citation in find_citations(sentence)} - {section.number}
            for cited in {layout.find(number, section.title) for number in numbers}:
                if cited is not None:
                    words_by_section.setdefault(cited, []).extend(stems(sentence[:2000]))
    return words_by_section


def _save(folder: Path, corpora: dict[str, Sequence[list[str]]], counts: dict[str, Any]) -> None:
    import bm25s

    try:
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
            (draft := Path(scratch) / "keywords").mkdir(0o700)
            for name, corpus in corpora.items():
                index = bm25s.BM25(k1=_SATURATION[name])
                index.index([terms or ["-"] for terms in corpus], show_progress=False)
                index.save(draft / name, show_progress=False)
            (draft / "counts.json").write_text(json.dumps(counts), encoding="utf-8")
            draft.rename(folder)
    except OSError as error:
        if not folder.is_dir():  # else another process built it meanwhile
            raise InputError(
                f"cannot write {folder}: {error.strerror}. Free some space, or choose another --law."
            ) from None
    for old in folder.parent.glob("keywords-*"):
        if old != folder and re.fullmatch(r"keywords-\d+-[0-9a-f]{16}", old.name):
            shutil.rmtree(old, ignore_errors=True)
