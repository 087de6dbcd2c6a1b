"""Text from the bytes of a file."""

import chardet

from lexeval.errors import DataError

NOT_TEXT = "not text in Unicode or in one Windows code page. Save it as UTF-8."

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_WINDOWS_CODE_PAGES = ("cp874", "cp932", "gb18030", "cp949", "big5hkscs", *(f"cp{page}" for page in range(1250, 1259)))


def encoding_of(data: bytes) -> str:
    """Return the name of the encoding that these bytes are in."""
    encoding = chardet.detect(
        data,
        max_bytes=max(len(data), 1),
        include_encodings=_UNICODE + _WINDOWS_CODE_PAGES,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    if encoding is None:
        raise DataError(NOT_TEXT)
    return encoding


def decode(data: bytes) -> str:
    """Return the text of bytes in Unicode or a Windows code page, without a byte-order mark."""
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError:
        raise DataError(NOT_TEXT) from None
