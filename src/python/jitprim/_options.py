"""The options of a context, as jp_context_options."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from . import _core
from ._errors import checked_text

Path = str | os.PathLike[str]
Log = Callable[[str, str], object]

BACKENDS = {None: _core.BACKEND_DEFAULT, "cuda": _core.BACKEND_CUDA, "cpu": _core.BACKEND_CPU}
_LEVELS = {_core.LOG_WARNING: "warning", _core.LOG_INFO: "info"}
_FLAGS = ("disk_cache", "fused_multiply_add", "fast_math", "line_info")


@dataclass(frozen=True, kw_only=True)
class Options:
    backend: str | None = None
    target: str | None = None
    nvrtc: Path | None = None
    cache_dir: Path | None = None
    read_only_cache_dirs: Sequence[Path] = ()
    cache_max_bytes: int | None = None
    disk_cache: bool = True
    fused_multiply_add: bool = False
    fast_math: bool = False
    line_info: bool = False
    headers: Mapping[str, str] | Sequence[tuple[str, str]] = ()
    include_dirs: Sequence[Path] = ()
    log: Log | None = None

    def __post_init__(self) -> None:
        if self.backend not in BACKENDS:
            raise ValueError(f"backend is {self.backend!r}; it must be 'cuda' or 'cpu'")
        for name in _FLAGS:
            if getattr(self, name) not in (True, False):
                raise TypeError(f"{name} must be True or False, not {getattr(self, name)!r}")
        size = self.cache_max_bytes
        if size is not None and not (isinstance(size, int) and 0 <= size < 2**63):
            raise ValueError(f"cache_max_bytes is {size!r}; it must be an int from 0 to 2^63 - 1")
        if self.log is not None and not callable(self.log):
            raise TypeError(f"log must be a function, not {type(self.log).__name__}")
        # Contexts open later, perhaps in another working directory.
        vars(self).update(
            cache_dir=self.cache_dir and os.path.abspath(self.cache_dir),
            read_only_cache_dirs=_absolute(self.read_only_cache_dirs),
            include_dirs=_absolute(self.include_dirs),
            headers=tuple(dict(self.headers).items()),
        )
        self.pack(0, None)

    def pack(self, backend: int, device: int | None) -> _core.Packed:
        folders = [_path(each, "read_only_cache_dirs") for each in self.read_only_cache_dirs]
        headers = [
            (checked_text(name, "a header's name"), checked_text(text, f"header {name}"))
            for name, text in dict(self.headers).items()
        ]
        fields = {
            "backend": backend or BACKENDS[self.backend],
            "device": device,
            "target": self.target,
            "nvrtc": _path(self.nvrtc, "nvrtc"),
            "cache_dir": _path(self.cache_dir, "cache_dir"),
            "read_only_cache_dirs": folders,
            "read_only_cache_dir_count": len(folders),
            "cache_max_bytes": self.cache_max_bytes,
            "no_disk_cache": not self.disk_cache or self.cache_max_bytes == 0,
            "fused_multiply_add": self.fused_multiply_add,
            "fast_math": self.fast_math,
            "line_info": self.line_info,
            "headers": headers,
            "header_count": len(headers),
            "include_dirs": [_path(each, "include_dirs") for each in self.include_dirs],
            "include_dir_count": len(self.include_dirs),
        }
        return _core.pack("context_options", fields)

    def __call__(self, level: int, message: bytes) -> None:
        """The log, as a context calls it."""
        if self.log:
            self.log(_LEVELS[level], message.decode(errors="replace"))


def _absolute(folders: Path | Sequence[Path]) -> tuple[str, ...]:
    listed = [folders] if isinstance(folders, str | os.PathLike) else folders
    return tuple(map(os.path.abspath, listed))


def _path(value: Path | None, name: str) -> bytes | None:
    encoded = None if value is None else os.fsencode(value)
    if encoded and b"\0" in encoded:
        raise ValueError(f"{name} holds a NUL character")
    return encoded
