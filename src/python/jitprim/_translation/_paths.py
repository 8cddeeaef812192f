"""Turns the runs of a function on proxies into a tree of C++ statements, one run for each path."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

MAX_PATHS, MAX_DEPTH, MAX_STATEMENTS = 1024, 200, 20_000


class Refusal(BaseException):
    """What cannot be translated. It is no Exception, so that the function cannot catch it."""


@dataclass
class Block:
    """Statements, and then a branch on `condition`, or with none the return of `result`."""

    lines: list[str] = field(default_factory=list)
    condition: str = ""
    arms: list["Block"] = field(default_factory=list)  # if true, if false
    result: Any = None

    def results(self) -> Iterator[Any]:
        if not self.arms:
            yield self.result
        for arm in self.arms:
            yield from arm.results()

    def render(self, leave: Callable[[Any], list[str]]) -> Iterator[str]:
        """`leave` gives the statements that return a result."""
        yield from self.lines
        if self.arms:
            yield f"if ({self.condition}) {{"
            yield from (f"    {line}" for line in self.arms[0].render(leave))
            yield "}"
            yield from self.arms[1].render(leave)
        else:
            yield from leave(self.result)


class Run:
    """One run. Its first branches go as `forced` says, and the rest are taken."""

    def __init__(self, forced: list[bool], room: int) -> None:
        self.blocks = [Block()]
        self._forced, self._room = forced, room
        self._names: dict[tuple[str, str], str] = {}
        self._decided: dict[str, bool] = {}
        self._count = 0

    def emit(self, statement: str) -> None:
        self._count += 1
        self._room -= len(self.blocks) > len(self._forced)
        if self._room < 0:
            raise Refusal(f"it unrolls to more than {MAX_STATEMENTS} statements")
        self.blocks[-1].lines.append(statement)

    def define(self, spelling: str, expression: str, is_pure: bool = True) -> str:
        """The name of a constant that holds the expression's value."""
        if not is_pure or (spelling, expression) not in self._names:
            self._names[spelling, expression] = name = f"t{self._count}"
            self.emit(f"const {spelling} {name} = {expression};")
        return self._names[spelling, expression]

    def branch(self, condition: str) -> bool:
        if condition not in self._decided:
            depth = len(self._decided)
            if depth == MAX_DEPTH:
                raise Refusal(
                    "the end of a loop or a recursion depends on the data. Bound it, as in "
                    "`for _ in range(64)` with a `break`, or write it as a string of C++"
                )
            self._decided[condition] = depth >= len(self._forced) or self._forced[depth]
            self.blocks[-1].condition = condition
            self.blocks.append(Block())
        return self._decided[condition]


current: ContextVar[Run] = ContextVar("run")


class _Explorer:
    def __init__(self, function: Callable[[], Any]) -> None:
        self._function, self._paths, self._room = function, 0, MAX_STATEMENTS

    def follow(self, forced: list[bool]) -> Block:
        self._paths += 1
        if self._paths > MAX_PATHS:
            raise Refusal(
                f"it has more than {MAX_PATHS} paths, as each `if` in a row doubles them. "
                "np.where, min, max, & and | choose without a branch"
            )
        run = Run(forced, self._room)
        token = current.set(run)
        try:
            result = self._function()
        finally:
            current.reset(token)
        blocks = run.blocks[len(forced) :]
        blocks[-1].result = result
        self._room -= sum(len(block.lines) for block in blocks)
        for k, block in enumerate(blocks[:-1]):
            block.arms = [blocks[k + 1], self.follow([*forced, *[True] * k, False])]
        return blocks[0]


def explore(function: Callable[[], Any]) -> Block:
    """Runs the function until each of its branches has gone both ways."""
    return _Explorer(function).follow([])
