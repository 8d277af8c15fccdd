"""Reading a model's files, and no others."""

import stat
from pathlib import Path, PureWindowsPath

from . import limits
from .errors import ModelError, located, quoted, require

ARCHIVE_SUFFIXES = (".tar", ".tgz", ".gz", ".bz2", ".xz", ".zip")


def parts_of(relative: str) -> tuple[str, ...]:
    """The parts of a path that a model names, with either kind of slash. It has no root and no `..`."""
    either_style = PureWindowsPath(relative)
    require(not either_style.anchor and ".." not in either_style.parts, _leads_outside(relative))
    return either_style.parts


def _leads_outside(relative: str) -> str:
    return f"the path {quoted(relative)} leads outside the model's folder"


def inside(folder: Path, relative: str) -> Path:
    """The path that a model names. It must stay under `folder`, through any symbolic links."""
    parts_of(relative)
    try:
        path = (folder / relative).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise ModelError(f"the path {quoted(relative)} is invalid") from error
    require(path.is_relative_to(folder.resolve()), f"{_leads_outside(relative)}, through a symbolic link")
    return path


def refuse_lfs_pointer(name: str, start: bytes) -> None:
    """Refuses a file whose first bytes show that Git LFS has not fetched it."""
    is_pointer = start.removeprefix(b"\xef\xbb\xbf").startswith(b"version https://git-lfs.")
    require(not is_pointer, f"{quoted(name)} is a Git LFS pointer, not the file itself: run `git lfs pull`")


def size_of(path: Path) -> int:
    """The size of a regular file that is no Git LFS pointer."""
    name = quoted(str(path))
    try:
        status = path.stat()
        require(stat.S_ISREG(status.st_mode), f"{name} is not a regular file")
        with path.open("rb") as file:
            refuse_lfs_pointer(str(path), file.read(64))
    except FileNotFoundError as error:
        raise ModelError(f"the file {name} is missing") from error
    except OSError as error:
        raise ModelError(f"cannot read {name}: {error.strerror}") from error
    return status.st_size


def read_file(path: Path, limit: int = limits.FILE_BYTES) -> bytes:
    """The content of a regular file of at most `limit` bytes."""
    size = size_of(path)
    with located(quoted(str(path))):
        limits.enforce("bytes", size, limit)
    return path.read_bytes()
