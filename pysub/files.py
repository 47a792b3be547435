"""Reading files within limits, and writing them so that a failure never damages what was there."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pysub.errors import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a temporary name beside `path`, with its suffix, and rename it to `path` if the block succeeds."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{target.stem}.{os.urandom(4).hex()}{target.suffix}")
    try:
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None]) -> None:
    """Refuse, before any work is done, an output that is a folder, one of the inputs, or another output."""
    taken = {Path(path).resolve(): "an input" for path in inputs if path}
    for output in (Path(path) for path in outputs if path):
        if output.is_dir():
            raise InputError(f"{output} is a folder; name the file to write")
        if role := taken.get(output.resolve()):
            raise InputError(f"{output} is also {role} of this command and would be overwritten; choose another name")
        taken[output.resolve()] = "another output"


def read_bytes(path: StrPath, limit: int) -> bytes:
    """Return a file's content, refusing one of over `limit` bytes."""
    try:
        with open(path, "rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > limit:
        raise InputError(f"{path} is larger than the limit of {limit / 1e6:g} MB")
    return content


def read_text(path: StrPath, limit: int) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise not_utf8(path) from None


def not_utf8(path: StrPath) -> InputError:
    return InputError(f'{path} is not UTF-8 text; save it again with the UTF-8 encoding ("CSV UTF-8" in Excel)')
