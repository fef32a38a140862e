"""A piece's files at one moment."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase


class Transcription:
    """How a file's bytes become the text that a model sees, and back. This one is for files in UTF-8."""

    def __init__(self, fixed: Collection[str] = ()) -> None:
        self.fixed = fixed  # the paths of files that are to be used as they are, such as a logo in SVG

    def read(self, path: str, content: bytes) -> str | None:
        """None for a file that can't be edited as text."""
        return None if path in self.fixed else content.decode()

    def write(self, path: str, text: str, before: bytes | None) -> bytes:
        return text.encode(errors="replace")


class Snapshot(Mapping[str, bytes]):
    """Immutable, by relative path. The contents are bytes, so that a picture is a file like any other."""

    def __init__(self, files: Mapping[str, bytes] | None = None, transcription: Transcription | None = None) -> None:
        self._files = dict(files or {})
        self._transcription = transcription or Transcription()

    def __getitem__(self, path: str) -> bytes:
        return self._files[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __str__(self) -> str:
        return ", ".join(f"{path} ({len(content):,} bytes)" for path, content in self.items()) or "no files"

    def matching(self, patterns: Sequence[str]) -> list[str]:
        return [path for path in self if any(fnmatchcase(path, pattern) for pattern in patterns)]

    def texts(self, patterns: Sequence[str]) -> dict[str, str]:
        """The files that match any of the patterns, as a model sees them."""
        texts = {path: self._transcription.read(path, self[path]) for path in self.matching(patterns)}
        return {path: text for path, text in texts.items() if text is not None}

    def updated(self, texts: Mapping[str, str]) -> "Snapshot":
        write = self._transcription.write
        return self.with_files({path: write(path, text, self.get(path)) for path, text in texts.items()})

    def with_files(self, files: Mapping[str, bytes]) -> "Snapshot":
        return Snapshot({**self._files, **files}, self._transcription)

    def without(self, paths: Collection[str]) -> "Snapshot":
        return self.only({path: content for path, content in self.items() if path not in paths})

    def only(self, files: Mapping[str, bytes]) -> "Snapshot":
        """Other files, which are read as these are."""
        return Snapshot(files, self._transcription)

    def differing_from(self, other: Mapping[str, bytes]) -> list[str]:
        """The paths of the files that `other` lacks, or has with other bytes."""
        return [path for path, content in self.items() if other.get(path) != content]
