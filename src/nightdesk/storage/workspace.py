"""The workspace's files, in a folder or an object store."""

import json
import os
import stat
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import fsspec
from fsspec.implementations.local import LocalFileSystem
from pydantic import BaseModel, ValidationError

from nightdesk.errors import InputError, StorageError, explain

FORMAT = 1
MARKER = "workspace.json"
Stored = TypeVar("Stored", bound=BaseModel)


def write_atomically(target: Path, data: bytes, scratch: Path | None = None) -> None:
    """Readers see the old file or the new one, whenever the process or the power stops."""
    temporary = (scratch or target.parent) / f".{uuid.uuid4().hex}.tmp"
    for folder in (target.parent, temporary.parent):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        with temporary.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _local_stamp(path: str) -> str:
    try:
        about = os.stat(path)  # noqa: PTH116 (a Path for each of many thousands of files would treble the time)
        if stat.S_ISDIR(about.st_mode):
            return "".join(sorted(entry.name + _local_stamp(entry.path) for entry in os.scandir(path)))
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return f" {about.st_mtime_ns} {about.st_ctime_ns} {about.st_size}"


class Workspace:
    """Names are relative, with forward slashes."""

    def __init__(self, location: str) -> None:
        try:
            self.fs, self.root = fsspec.url_to_fs(location, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise InputError(f"workspace {location}: {error} (s3:// needs Nightdesk's `s3` extra)") from None
        self.local = isinstance(self.fs, LocalFileSystem)

    def locate(self, name: str = "") -> str:
        """A path or URL that other programs can open."""
        path = f"{self.root}/{name}".rstrip("/")
        return str(Path(path)) if self.local else str(self.fs.unstrip_protocol(path))

    def read(self, name: str) -> bytes | None:
        with self._access(name):
            try:
                return bytes(self.fs.cat_file(f"{self.root}/{name}"))
            except (FileNotFoundError, NotADirectoryError):
                return None

    def load(self, name: str, model: type[Stored]) -> Stored | None:
        try:
            return None if (content := self.read(name)) is None else model.model_validate_json(content)
        except ValidationError as error:
            raise InputError(f"{self.locate(name)} is damaged: {explain(error)}") from None

    def write(self, name: str, content: bytes | str) -> None:
        data = content.encode(errors="replace") if isinstance(content, str) else content
        with self._access(name):
            if self.local:
                write_atomically(Path(self.root, name), data, Path(self.root, ".tmp"))
            else:
                self.fs.pipe_file(f"{self.root}/{name}", data)  # An object appears whole or not at all.

    def remove(self, name: str) -> None:
        with self._access(name):
            self.fs.rm_file(f"{self.root}/{name}")

    def modified(self, name: str) -> datetime:
        with self._access(name):
            moment: datetime = self.fs.modified(f"{self.root}/{name}")
            return moment

    def names(self, folder: str) -> list[str]:
        with self._access(folder):
            try:
                return sorted(path.rsplit("/", 1)[-1] for path in self.fs.ls(f"{self.root}/{folder}", detail=False))
            except FileNotFoundError:
                return []

    def sizes(self, folder: str) -> dict[str, int]:
        """Every file below a folder, by its name relative to that folder."""
        prefix = f"{self.root}/{folder}/"
        with self._access(folder):
            return {path.removeprefix(prefix): it["size"] for path, it in self.fs.find(prefix, detail=True).items()}

    def stamps(self, folder: str) -> Callable[[str], str]:
        """For each file or folder two levels down, a text that changes whenever it does. No file is read for it."""
        prefix = f"{self.root}/{folder}/"
        if self.local:
            return lambda name: _local_stamp(prefix + name)
        found: defaultdict[str, str] = defaultdict(str)  # An object store is asked once for all of them.
        with self._access(folder):
            for path, about in sorted(self.fs.find(prefix, detail=True).items()):
                parts = path.removeprefix(prefix).split("/")
                found["/".join(parts[:2])] += f"{parts[-1]} {about['size']} {about.get('ETag') or about.get('mtime')}"
        return lambda name: found[name]

    def marker(self) -> dict[str, Any]:
        """What the workspace says of itself. Empty until its first run."""
        try:
            marker: dict[str, Any] = json.loads(self.read(MARKER) or "{}")
        except ValueError as error:
            raise InputError(f"{self.locate(MARKER)} is damaged: {error}") from None
        if not isinstance(marker, dict):
            raise InputError(f"{self.locate(MARKER)} is damaged: it is not a JSON object")
        if marker.get("format", FORMAT) > FORMAT:
            raise InputError(f"{self.locate()} was written by a newer Nightdesk: upgrade to open it")
        return marker

    @contextmanager
    def _access(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each object store's client has errors of its own.
            raise StorageError(f"{self.locate(name)}: {getattr(error, 'strerror', None) or error}") from error
