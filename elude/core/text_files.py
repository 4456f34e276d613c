"""Reading the text files that people write: specs, and the maps that they name."""

import re
from pathlib import Path

from elude.core.errors import SpecError

MAX_BYTES = 4 * 2**20

_LINE_END = re.compile(rb"\r{1,2}\n|\r")


def text_of(path: Path, field: str) -> str:
    """The text of a file that the user's spec names in `field`."""
    return decode(bytes_of(path, field), field)


def bytes_of(path: Path, field: str) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise SpecError.at(field, f"cannot read {path}: {getattr(error, 'strerror', error)}") from None


def decode(raw: bytes, field: str) -> str:
    """The text, with every line end as a line feed."""
    if len(raw) > MAX_BYTES:
        raise SpecError.at(field, f"the file is larger than the limit of {MAX_BYTES // 2**20} MiB")
    try:
        return _LINE_END.sub(b"\n", raw).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = (
            f"the file's encoding is not UTF-8 (byte 0x{error.object[error.start]:02x} on its line {line}); save text "
            "as UTF-8, and a binary file, such as .npy or .xlsx, as text (by numpy.savetxt, or as CSV)"
        )
        raise SpecError.at(field, message, None if field else line) from None
