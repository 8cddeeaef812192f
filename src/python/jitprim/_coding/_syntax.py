"""What Python must know of CUDA C++ text before the compiler sees it. It reads tokens, no more."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?(?:\*/|\Z) | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'?
    | \.?\d(?:[eEpP][-+]|[\w.'])* | \w+
    | <=> | <<=? | >>=? | -> | :: | \+\+ | -- | && | \|\| | [-+*/%&|^<>=!]= | \S""",
    re.DOTALL | re.VERBOSE,
)


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_OPENERS, _CLOSERS = _set("( [ {"), _set(") ] }")
_ORDERINGS, _EQUALITIES = _set("< <= > >="), _set("== !=")
_COMPARISONS = _ORDERINGS | _EQUALITIES
_ASSIGNMENTS = _set("= += -= *= /= %= &= |= ^= <<= >>= and_eq or_eq xor_eq")
_STEPS, _ACCESSES = _set("++ --"), _set(". -> ::")
# What binds less tightly than a comparison, and so ends its operand.
_LOOSER = _ASSIGNMENTS | _set("& ^ | && || and or ? : , ; return else")
_GIVEN_NAMES = _set("a b x v i i0 i1 i2 i3 segment min max abs")


class Token(NamedTuple):
    text: str
    start: int
    end: int


_EDGE = Token(";", 0, 0)


def _scan(text: str) -> Iterator[Token]:
    return (Token(found[0], *found.span()) for found in _TOKEN.finditer(text))


def _is_operand(token: str) -> bool:
    return token.isidentifier() or token.lstrip(".")[:1].isdigit()


class Misreading(NamedTuple):
    """Text that means one thing in Python and another in C++, if all of `names` are bound."""

    names: frozenset[str]
    message: str


class Syntax:
    def __init__(self, text: str, preamble: str) -> None:
        self.text, self._preamble = text, preamble
        code = (each for each in _scan(text) if not each.text.startswith(("//", "/*")))
        self._tokens = [_EDGE, *code, _EDGE]
        self._texts = [token.text for token in self._tokens]
        self.misreadings = (*self._divisions(), *self._chains())

    def _divisions(self) -> Iterator[Misreading]:
        """Comments that follow an operand, and could be the rest of its expression."""
        before = _EDGE
        for token in _scan(self.text):
            follows = _is_operand(before.text) or before.text in (")", "]")
            same_line = "\n" not in self.text[before.end : token.start]
            if token.text.startswith("//") and follows and same_line:
                rest = [each.text for each in _scan(token.text.replace("//", " "))]
                if any(map(_is_operand, rest)) and not any(each[0] in "\"'" for each in rest):
                    yield Misreading(
                        frozenset(filter(str.isidentifier, rest)) - _GIVEN_NAMES,
                        f"C++ takes {token.text.rstrip()!r} for a comment. Divide with /, which "
                        "for integers rounds towards zero",
                    )
            before = token

    def _chains(self) -> Iterator[Misreading]:
        texts, templates = self._texts, frozenset[str]()
        if "#" in texts:
            return
        if ">" in texts or ">>" in texts:  # then a name before a < may be a template's
            before = (texts[k - 1] for k, text in enumerate(texts) if text == "<")
            templates = frozenset(filter(str.isidentifier, before)) - _GIVEN_NAMES
        pending = [""]  # at each depth, the comparison or `not` whose operand is being read
        for text in texts:
            if text in _OPENERS:
                pending.append("")
            elif text in _CLOSERS and len(pending) > 1:
                pending.pop()
            elif text in _LOOSER:
                pending[-1] = ""
            elif text in _COMPARISONS or text == "not":
                if message := _chain_message(pending[-1], text):
                    yield Misreading(templates, message)
                    return
                pending[-1] = text

    @functools.cached_property
    def _partners(self) -> dict[int, int]:
        """The place of each square bracket's other half."""
        partners, opened = {}, []
        for k, text in enumerate(self._texts):
            if text == "[":
                opened.append(k)
            elif text == "]" and opened:
                partners[k] = opened.pop()
                partners[partners[k]] = k
        return partners

    @functools.cached_property
    def _uses(self) -> dict[str, list[int]]:
        """The places of each name, except as a member."""
        uses: dict[str, list[int]] = {}
        for k, text in enumerate(self._texts):
            if text.isidentifier() and self._texts[k - 1] not in _ACCESSES:
                uses.setdefault(text, []).append(k)
        return uses

    def uses(self, name: str) -> list[Token]:
        return [self._tokens[k] for k in self._uses.get(name, ())]

    def is_pointer(self, name: str) -> bool:
        """Whether the text indexes or dereferences the name, or gives it to an atomic."""
        texts = self._texts
        for k in self._uses.get(name, ()):
            before, earlier = texts[k - 1], texts[k - 2]
            is_product = earlier in (")", "]") or (_is_operand(earlier) and earlier not in _LOOSER)
            is_atomic = before == "(" and earlier.startswith("atomic")
            if texts[k + 1] in ("[", "->") or is_atomic or (before == "*" and not is_product):
                return True
        return False

    @functools.cached_property
    def _may_alias(self) -> bool:
        """Whether an item could be written through a macro, a reference or a pointer."""
        code = " ".join(each.text for each in _scan(f"{self.text}\n{self._preamble}"))
        means = r"#|::|\b(asm|bitand|decltype|swap)\b|& (?![\d&])(?<!&& )|&& \w+ [=,)]|\) \S{0,2}= "
        return bool(re.search(means, re.sub(r" [=!<>]= ", " < ", code)))

    def may_write(self, table: str) -> bool:
        """False only where each use of the table plainly reads an item."""
        texts = self._texts
        for k in self._uses.get(table, ()):
            if texts[k + 1] != "[" or k + 1 not in self._partners:
                return True
            before, after = k - 1, self._partners[k + 1] + 1
            while texts[before] == "(":
                before -= 1
            while texts[after] == ")":
                after += 1
            if texts[before] in _STEPS or texts[after] in _ASSIGNMENTS | _STEPS | {".", "["}:
                return True
        return self._may_alias

    def _operand_before(self, end: int) -> Token | None:
        first = self._partners.get(end, 1) - 1 if self._texts[end] == "]" else end
        edge = first - 2 if self._texts[first - 1] == "-" else first - 1
        return self._tokens[first] if self._texts[edge] in _LOOSER | _OPENERS else None

    def _operand_after(self, start: int) -> Token | None:
        first = start + (self._texts[start] == "-")
        last = self._partners.get(first + 1, first) if self._texts[first] != "]" else first
        ends = self._texts[last + 1 : last + 2]
        return self._tokens[first] if ends and ends[0] in _LOOSER | _CLOSERS else None

    @functools.cached_property
    def direct_comparisons(self) -> list[tuple[Token, Token]]:
        """The names in each such as `x == c` or `-c < t[i]`, both ways round."""
        found = []
        for k, text in enumerate(self._texts):
            if text in _COMPARISONS:
                left, right = self._operand_before(k - 1), self._operand_after(k + 1)
                if left and right:
                    found += [(left, right), (right, left)]
        return found

    def rewritten(self, replacements: dict[Token, str]) -> str:
        pieces, done = [], 0
        for token in sorted(replacements, key=lambda token: token.start):
            pieces += [self.text[done : token.start], replacements[token]]
            done = token.end
        return "".join(pieces) + self.text[done:]


def _chain_message(first: str, second: str) -> str:
    """`a < b != flip` is an idiom of C++, so only comparisons of one precedence count."""
    if first == "not" and second != "not":
        return f"C++ takes `not p {second} q` as `(not p) {second} q`. Add parentheses"
    if {first, second} <= _ORDERINGS or {first, second} <= _EQUALITIES:
        return (
            f"C++ takes `p {first} q {second} r` as `(p {first} q) {second} r`, which compares a "
            f"bool with r. Write `p {first} q && q {second} r`"
        )
    return ""


@functools.lru_cache(maxsize=256)
def const_parameters(source: str, entry: str) -> frozenset[int]:
    """The positions at which a kernel plainly takes a pointer to const."""
    code = " ".join(each.text for each in _scan(source) if not each.text.startswith(("//", "/*")))
    found = re.search(rf"\b{re.escape(entry)} \(([^()<#]*)\) {{", code)
    parameters = found[1].split(",") if found else []
    return frozenset(k for k, each in enumerate(parameters) if re.match(r"[^*]* const .*\*", each))


_KEYWORDS = _set("""
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires return
    short signed sizeof static static_assert static_cast struct switch template this thread_local
    throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t
    while xor xor_eq
""")
# The macros and types that all code sees.
_TAKEN = re.compile(
    r"NULL|NAN|INFINITY|HUGE_VALF?|CHAR_BIT|M_(E|PI|LN\d+|LOG\d+E|SQRT\w+|PI_\d|\d_\w*PI)|(JPI?|jp)_\w+"
    r"|(FLT|DBL)_\w+|(U?(INT\d*|LONG|LLONG|SHRT)|[SU]?CHAR|SIZE)_(MIN|MAX)|u?int\d+_t|errno|linux|unix"
)


def member_name(label: str) -> str:
    """A field's name in code."""
    name = re.sub(r"\W|^(?=\d)|^$", "_", label, flags=re.ASCII)
    return name + "_" if name in _KEYWORDS or _TAKEN.fullmatch(name) else name
