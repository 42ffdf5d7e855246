"""Reads a formula such as `O(log(T)^2 / sqrt(T))` as constant · x^exponent · |log x|^log_power."""

import math
import re
from dataclasses import dataclass

# Far above any rate in a paper. The length also bounds the parser's recursion.
MAX_LENGTH = 200
MAX_NESTING = 20

_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴-⁹]+")
_PLAIN = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−–·×{}[]", "-0123456789--**()()")
_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[^\W\d]\w*|\S")
_LOGS = ("log", "ln", "log2", "log10")
_ROOTS = {"sqrt": 1 / 2, "√": 1 / 2, "cbrt": 1 / 3}
_ORDERS = ("O", "Θ", "Theta")


@dataclass(frozen=True)
class Term:
    """constant · x^exponent · |log x|^log_power."""

    constant: float = 1.0
    exponent: float = 0.0
    log_power: float = 0.0

    @property
    def is_number(self) -> bool:
        return self.exponent == 0 and self.log_power == 0

    def __mul__(self, other: "Term") -> "Term":
        return Term(
            self.constant * other.constant, self.exponent + other.exponent, self.log_power + other.log_power
        )

    def __pow__(self, power: float) -> "Term":
        try:
            return Term(math.pow(self.constant, power), self.exponent * power, self.log_power * power)
        except (OverflowError, ValueError):
            raise ValueError(f"{self.constant:g} to the power {power:g} is not a finite number") from None


def parse(formula: str) -> tuple[Term, str]:
    """The formula's term and the name of its variable."""
    if len(formula) > MAX_LENGTH:
        raise ValueError(f"claim: a formula has at most {MAX_LENGTH} characters, not {len(formula):,}")
    try:
        parser = _Parser(formula)
        term = parser.sum()
        if parser.next:
            raise ValueError(f"unexpected {parser.next!r}")
        if not 0 < term.constant < math.inf:
            raise ValueError("a rate must be positive and finite")
    except ValueError as cause:
        raise ValueError(f"claim: cannot read {formula!r}: {cause}") from None
    return term, parser.variable or "x"


class _Parser:
    """Recursive descent: sum > product > signed > power > atom."""

    def __init__(self, formula: str) -> None:
        text = _SUPERSCRIPT.sub(lambda match: f"^({match[0]})", formula)
        self.tokens: list[str] = _TOKEN.findall(text.translate(_PLAIN).replace("**", "^"))
        self.variable = ""
        self.depth = 0
        self.closing = [")"]  # what ends each open bracket

    @property
    def next(self) -> str:
        return self.tokens[0] if self.tokens else ""

    def take(self, *wanted: str) -> str:
        return self.tokens.pop(0) if self.next in wanted else ""

    def sum(self) -> Term:
        term = self.product()
        while sign := self.take("+", "-"):
            other = self.product()
            if not (term.is_number and other.is_number):
                raise ValueError("it has a sum; give only the term that dominates in the limit")
            term = Term(term.constant + (other.constant if sign == "+" else -other.constant))
        return term

    def product(self) -> Term:
        term, divided = self.signed(), False
        while self.next not in ("", "+", "-", *self.closing[-1:]):
            operator = self.take("*", "/")
            if divided and not operator:
                raise ValueError("it is unclear what is divided; use brackets or *")
            if not operator and _is_number(self.next):
                raise ValueError(f"an operator is missing before {self.next}")
            divided = operator == "/"
            term *= self.signed() ** (-1 if divided else 1)
        return term

    def signed(self) -> Term:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise ValueError(f"it is nested more than {MAX_NESTING} deep")
        sign = self.take("+", "-")
        term = self.signed() if sign else self.atom() ** self.power()
        self.depth -= 1
        return Term(-1.0) * term if sign == "-" else term

    def power(self) -> float:
        if not self.take("^"):
            return 1.0
        # n^-1/2 is read as 1/(2n) by a computer and as 1/√n by a person. h^2/12 is no fraction's spelling.
        fraction = re.match(r"([-+] )?([0-9]+) / ([0-9]+)\b", " ".join(self.tokens))
        if fraction and math.gcd(int(fraction[2]), int(fraction[3])) == 1:
            written = fraction[0].replace(" ", "")
            raise ValueError(f"^{written} is ambiguous; write ^({written}), or drop the constant divisor")
        term = self.signed()
        if not term.is_number:
            raise ValueError("an exponent must be a number; only powers and logarithms can be claimed")
        return term.constant

    def atom(self) -> Term:
        if not self.next:
            raise ValueError("it ends too early")
        if self.next in ("(", "|"):
            return self.bracket()
        token = self.tokens.pop(0)
        if _is_number(token):
            return Term(float(token))
        if token in _LOGS:
            power = self.power()  # log^2(T)
            return _logarithm(self.argument(), token) ** power
        if token in _ROOTS:
            return self.argument() ** _ROOTS[token]
        if token in _ORDERS and self.next == "(":
            return self.bracket()
        if not token.isidentifier():
            raise ValueError(f"unexpected {token!r}")
        if self.next == "(":
            raise ValueError(f"unknown function {token!r}; there are log, sqrt and O")
        if self.variable not in ("", token):
            raise ValueError(
                f"it has two variables, {self.variable} and {token}; leave out constant factors "
                "and give exponents as numbers"
            )
        self.variable = token
        return Term(exponent=1.0)

    def bracket(self) -> Term:
        self.closing.append(")" if self.take("(", "|") == "(" else "|")
        term, closing = self.sum(), self.closing.pop()
        if not self.take(closing):
            raise ValueError(f"a closing {closing} is missing")
        return term

    def argument(self) -> Term:
        if self.next == "(":
            return self.bracket()
        term = self.atom()
        if term.is_number and (self.next.isidentifier() or self.next == "("):  # log 2T
            raise ValueError("put the function's argument in brackets")
        if self.next == "^":
            raise ValueError("it is unclear what the power applies to; use brackets, as in log(T)^2")
        return term


def _is_number(token: str) -> bool:
    return re.match(r"\.?[0-9]", token) is not None


def _logarithm(term: Term, name: str) -> Term:
    if not term.constant > 0:
        raise ValueError("it takes the logarithm of something that is not positive")
    if term.is_number:
        return Term(math.log(term.constant, {"log2": 2, "log10": 10}.get(name, math.e)))
    if term.exponent == 0:
        raise ValueError("log log cannot be told from a constant by simulation; leave it out")
    return Term(log_power=1.0)
