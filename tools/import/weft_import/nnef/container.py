"""Where a model's files are: in a folder, or in a tar or zip archive, of which nothing is extracted by name."""

import bz2
import gzip
import lzma
import stat
import tarfile
import tempfile
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from .. import files
from ..errors import ModelError, listed, located, quoted, require
from ..limits import WEIGHT_BYTES, enforce
from . import limits

GRAPH = "graph.nnef"
_DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
)

# A member's size, and the way to open it. A link that leads to no file of the archive has none.
_Member = tuple[int, Callable[[], IO[bytes] | None]]


class Container(ABC):
    """The files of one model, by their paths from the folder of its graph."""

    graph_name = GRAPH

    @abstractmethod
    def has(self, name: str) -> bool:
        """Whether there is such a file. A name that leads outside is refused."""

    @abstractmethod
    def read(self, name: str, limit: int) -> bytes:
        """The content of a file of at most `limit` bytes, which is no Git LFS pointer."""

    def read_graph(self) -> bytes:
        """The content of the graph's file."""
        return self.read(GRAPH, limits.TEXT_BYTES)


class _Folder(Container):
    def __init__(self, folder: Path, graph: Path) -> None:
        self._folder, self._graph, self.graph_name = folder, graph, graph.name

    def has(self, name: str) -> bool:
        try:
            return files.inside(self._folder, name).exists()
        except OSError as error:
            raise ModelError(f"cannot read {quoted(name)}: {error.strerror}") from error

    def read(self, name: str, limit: int) -> bytes:
        return files.read_file(files.inside(self._folder, name), limit)

    def read_graph(self) -> bytes:
        return files.read_file(self._graph, limits.TEXT_BYTES)


class _Archive(Container):
    def __init__(self, path: Path, members: Iterator[tuple[str, _Member]]) -> None:
        self._path = path
        self._members: dict[PurePosixPath, _Member] = {}
        total = 0
        for count, (name, member) in enumerate(members, 1):
            total += member[0]
            enforce("members", count, limits.ARCHIVE_MEMBERS)
            enforce("unpacked bytes", total, _room(path))
            self._members[_relative(name)] = member
        graphs = [name for name in self._members if name.name == GRAPH]
        require(graphs, f"it holds no {GRAPH}")
        outermost = [name for name in graphs if len(name.parts) == min(len(other.parts) for other in graphs)]
        require(len(outermost) == 1, f"it holds several models: {listed(map(str, outermost[:10]))}")
        self._root = outermost[0].parent

    def has(self, name: str) -> bool:
        return self._root / _relative(name) in self._members

    def read(self, name: str, limit: int) -> bytes:
        with _reading(self._path):
            require(self.has(name), f"the file {quoted(name)} is missing")
            size, opened = self._members[self._root / _relative(name)]
            with located(quoted(name)):
                enforce("bytes", size, limit)
            stream = opened()
            if stream is None:
                raise ModelError(f"{quoted(name)} is no regular file, nor a link to one inside the archive")
            with stream:
                content = stream.read(limit + 1)
            require(len(content) <= limit, f"{quoted(name)} has more than {limit:,} bytes")
            files.refuse_lfs_pointer(name, content[:64])
        return content


@contextmanager
def opened(path: Path) -> Iterator[Container]:
    """The container of a folder, of an archive, or of a graph's text file, whatever that is called."""
    if path.is_dir():
        yield _Folder(path, files.inside(path, GRAPH))
        return
    files.size_of(path)
    with path.open("rb") as file:
        start = file.read(512)
    decompress = next((way for magic, way in _DECOMPRESSORS.items() if start.startswith(magic)), None)
    is_named_so = path.suffix.lower() in files.ARCHIVE_SUFFIXES
    if not (decompress or start.startswith(b"PK") or start[257:262] == b"ustar" or is_named_so):
        yield _Folder(path.parent, path)
        return
    with ExitStack() as stack:
        with _reading(path):
            if start.startswith(b"PK"):
                archive = _Archive(path, _zip_members(stack.enter_context(zipfile.ZipFile(path))))
            else:
                plain: IO[bytes] = stack.enter_context(path.open("rb"))
                if decompress:
                    plain = stack.enter_context(tempfile.TemporaryFile())
                    _unpack(stack.enter_context(decompress(path)), plain, _room(path))
                archive = _Archive(path, _tar_members(stack.enter_context(tarfile.open(fileobj=plain, mode="r:"))))
        yield archive


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    with located(f"the archive {quoted(str(path))}"):
        try:
            yield
        except _DAMAGE as error:
            raise ModelError(f"it is truncated or damaged: {quoted(str(error))}") from error


def _room(path: Path) -> int:
    return min(limits.unpacked_bytes(path.stat().st_size), 2 * WEIGHT_BYTES)


def _relative(name: str) -> PurePosixPath:
    return PurePosixPath(*files.parts_of(name))


def _unpack(packed: IO[bytes], plain: IO[bytes], room: int) -> None:
    # Before tarfile sees it, since that believes the size of a header.
    while chunk := packed.read(2**20):
        plain.write(chunk)
        enforce("unpacked bytes", plain.tell(), room)
    plain.seek(0)


def _zip_members(archive: zipfile.ZipFile) -> Iterator[tuple[str, _Member]]:
    def stream(member: zipfile.ZipInfo) -> IO[bytes] | None:
        require(not member.flag_bits & 1, "it is encrypted")
        return None if stat.S_ISLNK(member.external_attr >> 16) else archive.open(member)

    for member in archive.infolist():
        if not member.is_dir():
            yield member.filename, (member.file_size, partial(stream, member))


def _tar_members(archive: tarfile.TarFile) -> Iterator[tuple[str, _Member]]:
    def stream(member: tarfile.TarInfo) -> IO[bytes] | None:
        try:
            return archive.extractfile(member)
        except (KeyError, RecursionError):
            return None

    for member in archive:
        if not member.isdir():
            yield member.name, (member.size, partial(stream, member))
    # tarfile takes a cut at or inside a header for the end.
    archive.fileobj.seek(archive.offset)
    if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise EOFError("the mark of its end is missing")
