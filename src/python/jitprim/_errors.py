"""The C library's failures as exceptions, and the limits that Python checks first."""

from typing import Any, NoReturn, get_args

from . import _core

OVERLAPS_ITSELF = "overlaps itself, as a broadcast array does"


class Error(RuntimeError):
    """A failure of the device, the driver or the compiler."""

    status = "JP_ERROR_DEVICE"
    """The C library's status, as jitprim/base.h spells it."""


class CompileError(Error):
    """Your code does not compile. The message shows its line."""


class DataError(Error, ValueError):
    """A kernel met bad data, such as offsets that fall. It may have been an earlier call's."""


class Diverted(TypeError):
    """The call must go through that module of _frameworks. The message shows only with `comm`."""

    def __init__(self, framework: str, is_traced: bool) -> None:
        super().__init__("a call with `comm` waits for the other ranks, so it cannot be traced")
        self.framework, self.is_traced = framework, is_traced


class ReadOnlyError(ValueError):
    def __init__(self, name: str, obstacle: str) -> None:
        super().__init__(name, obstacle)

    def __str__(self) -> str:
        return "{} is written to, but {}".format(*self.args)


_EXCEPTIONS: dict[str, type[Exception]] = {
    **dict.fromkeys(("MISSING", "TYPE", "LAYOUT"), TypeError),
    **dict.fromkeys(
        ("INVALID", "NULL", "MISALIGNED", "COUNT", "OVERLAP", "LIMIT", "SCRATCH"), ValueError
    ),
    "COMPILE": CompileError,
    "DATA": DataError,
    "OUT_OF_MEMORY": MemoryError,
}


def exception_of(status: str, message: str) -> Exception:
    """Raise it without naming it: a local would tie it and the callers' arrays into a cycle."""
    error = _EXCEPTIONS.get(status.removeprefix("JP_ERROR_"), Error)(message)
    if isinstance(error, Error):
        error.status = status
    return error


def fail(status: str, message: bytes) -> NoReturn:
    """The extension calls this."""
    raise exception_of(status, message.decode(errors="replace"))


def checked_text(text: str, name: str) -> str:
    """C has this limit too, but Python would first spend long on what is past it."""
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a string, not {type(text).__name__}")
    if len(text) > _core.MAX_SOURCE_BYTES:
        raise ValueError(f"{name} has {len(text)} characters; the limit is 1 MiB")
    if "\0" in text:
        raise ValueError(f"{name} holds a NUL character")
    return text


def one_of(choices: Any, text: str, name: str) -> str:
    """The member of a Literal that the text names, in any case and with spaces for underscores."""
    chosen = str(text).strip().lower().replace(" ", "_")
    if chosen not in get_args(choices):
        raise ValueError(f"{name} is {text!r}; it must be one of {', '.join(get_args(choices))}")
    return chosen


def check_names(count: int, what: str) -> None:
    if count > _core.MAX_BINDINGS:
        raise ValueError(f"there are {count} {what}; the limit is {_core.MAX_BINDINGS}")
