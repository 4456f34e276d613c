"""Any text as LaTeX that prints it, under every engine and with no package."""

import re
import unicodedata
from textwrap import wrap

COMMANDS = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # or they would belong to the \\ before them
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\texttt{\char34}",
    "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
    "\N{MINUS SIGN}": "$-$",
    "\N{INFINITY}": r"$\infty$",
}
_SMALL = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
COMMANDS |= {
    unicodedata.lookup(f"greek {case} letter {name.lower().replace('lambda', 'lamda')}"): f"$\\{name}$"
    for case, names in (("small", _SMALL), ("capital", _CAPITAL))
    for name in names.split()
}
KNOWN = re.compile(r"(?![«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ])[ -\u017f\u2013\u2014\u2018\u2019\u201c\u201d\u2026\u20ac]")
"""What pdfLaTeX can set in its default font encoding."""
_NUMBER = r"\texttt{<U+#2>}"
PREAMBLE = r"\providecommand{\eludechar}[2]" + (
    rf"{{\ifdefined\Umathchar\iffontchar\font`#1 #1\else{_NUMBER}\fi\else{_NUMBER}\fi}}"
)
"""Any other character would stop pdfLaTeX, or vanish from a font that lacks it. There it stands as its number."""


def escaped(text: str) -> str:
    plain = filter(str.isprintable, unicodedata.normalize("NFC", " ".join(text.split())))
    return re.sub(r"([-,])(?=\1)", r"\1\\kern0pt{}", "".join(map(_character, plain)))  # no ligatures


def _character(character: str) -> str:
    other = f"\\eludechar{{{character}}}{{{ord(character):04X}}}"
    return COMMANDS.get(character, character if KNOWN.match(character) else other)


def stacked(text: str, letters: int, side: str) -> str:
    """For a table's cell, in several lines if it is long."""
    lines = list(map(escaped, wrap(text, letters)))
    body = r"\\".join(lines)
    return f"\\begin{{tabular}}[c]{{@{{}}{side}@{{}}}}{body}\\end{{tabular}}" if lines[1:] else body
