"""Read the formats whose rows name their own cells: JSON, JSON Lines, parquet and data in memory."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from lexeval.errors import DataError
from lexeval.tasks.tables import base
from lexeval.tasks.tables.base import BLOCK, Sheet, SheetRow, Stream, check_size, is_blank, reading, too_long
from lexeval.tasks.tables.text_files import open_text, read_lines, read_text


def from_records(origin: str, records: Iterable[tuple[int, Any]], features: Mapping[str, Any] | None = None) -> Stream:
    """Turn numbered dictionaries into rows. `features` are those of a Hugging Face data set."""

    def rows() -> Iterator[SheetRow]:
        for number, record in records:
            if not isinstance(record, dict):
                raise DataError(f'{origin}, row {number}: not an object. Write each row as {{"column": value, ...}}.')
            if max(map(_characters, record.values()), default=0) > base.MAX_CELL:
                raise too_long(f"{origin}, row {number}")
            if not all(map(is_blank, record.values())):
                yield SheetRow(number, record)

    inner = {name: getattr(feature, "feature", feature) for name, feature in (features or {}).items()}
    return Sheet(origin, (), (), {name: each.names for name, each in inner.items() if hasattr(each, "names")}), rows()


def _characters(cell: Any) -> int:
    """Return the length of a cell that is a text or a list of paragraphs, and 0 for any other cell."""
    if isinstance(cell, list):
        return sum(len(part) for part in cell if isinstance(part, str))
    return len(cell) if isinstance(cell, str) else 0


def _parse_json(file: Path, text: str, line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"{file}, line {line + error.lineno - 1}"
        raise DataError(f"{where}: not valid JSON ({error.msg}, column {error.colno}). Fix that line.") from None
    except (RecursionError, ValueError):
        raise DataError(f"{file}, line {line}: nested too deeply, or a number too long. Use flat rows.") from None


def _is_json_lines(file: Path) -> bool:
    """Tell JSON Lines from JSON by how the file starts, because `datasets` names both .json."""
    with open_text(file) as text:
        lines = (line.strip() for line in iter(lambda: text.readline(base.MAX_CELL + 1), ""))
        filled = filter(None, lines)
        first = next(filled, "")
        if first.startswith("["):
            return False
        if file.suffix.lower() != ".json":
            return True
        if len(first) > base.MAX_CELL:
            first += text.readline().rstrip()[-1:]
        return first.startswith("{") and first.endswith("}") and next(filled, "").startswith("{")


def open_json(file: Path, header: frozenset[str]) -> Stream:
    """Start to read JSON or JSON Lines."""
    if _is_json_lines(file):
        lines = ((number, line) for number, line in enumerate(read_lines(file), 1) if not line.isspace())
        return from_records(str(file), ((number, _parse_json(file, line.strip(), number)) for number, line in lines))
    value = _parse_json(file, read_text(file))
    if isinstance(value, dict):
        lists = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        value = lists[0] if len(lists) == 1 else None
    if not isinstance(value, list):
        raise DataError(f"{file} is not a list of rows. Write one object for each row (pandas: orient='records').")
    return from_records(str(file), enumerate(value, 1))


def open_parquet(file: Path, header: frozenset[str]) -> Stream:
    """Start to read a parquet file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def records() -> Iterator[Any]:
        with reading(file, "parquet", pa.ArrowException, OSError), pq.ParquetFile(file, buffer_size=BLOCK) as opened:
            for batch in opened.iter_batches(1024, use_threads=False):
                yield from batch.to_pylist()

    with reading(file, "parquet", pa.ArrowException, OSError):
        meta, schema, features = pq.read_metadata(file), pq.read_schema(file), None
    check_size(file, sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups)), meta.num_rows)
    if b"huggingface" in (schema.metadata or {}):
        from datasets import Features

        features = Features.from_arrow_schema(schema)
    return from_records(str(file), enumerate(records(), 1), features)
