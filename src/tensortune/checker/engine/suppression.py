"""Read `# tensortune: ignore[...]` and `ignore-file[...]` comments."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from tensortune.checker.frontend.lower.lexer import literals, mask
from tensortune.checker.frontend.source import Source
from tensortune.checker.rules.registry import RULES, matching
from tensortune.core.errors import UsageError, did_you_mean

MARK = re.compile(
    r"#\s*tensortune\b\s*(?P<colon>:)?\s*(?P<word>[\w-]*)(?:\s*\[(?P<rules>[^\]#]*)(?P<closed>\])?)?"
)
DIRECTIVE = re.compile(r"(?:ignore|disable|noqa|skip|suppress|off)(?![a-z])", re.IGNORECASE)
LOOSE = re.compile(r"""[\s:=(,'"-]*(?:(?P<sure>[\[{<]|TT\d)|(?P<name>\w+-[\w-]+))""", re.IGNORECASE)


class Suppressions:
    """The rules that one file's comments turn off, by line and for the whole file."""

    def __init__(self, source: Source) -> None:
        self._in_file: set[str] = set()
        self._on_line: dict[int, set[str]] = defaultdict(set)
        self.mistakes: list[tuple[int, str]] = []
        """The lines of the comments that do not do what they seem to, each with why."""
        for line, comment in _comments(source) if "tensortune" in source.text else ():
            for mark in MARK.finditer(comment):
                self._add(line, mark)

    def _add(self, line: int, mark: re.Match[str]) -> None:
        has_list = mark["rules"] is not None
        lists_rules = has_list or _starts_with_rules(mark.string[mark.end() :])
        is_listed_well = mark["closed"] and mark["rules"].replace(",", "").strip()
        is_known = mark["colon"] and mark["word"] in ("ignore", "ignore-file")
        if not is_known or (lists_rules and not is_listed_well):
            is_directive = DIRECTIVE.match(mark["word"])
            # Anything else may be prose.
            if (is_directive or lists_rules) if mark["colon"] else (is_directive and lists_rules):
                advice = "Write `# tensortune: ignore[CODE]` or `ignore-file[CODE]`."
                self.mistakes.append((line, advice))
            return
        codes = self._in_file if mark["word"] == "ignore-file" else self._on_line[line]
        if not has_list:
            codes.update(rule.code for rule in RULES)
        for selector in re.findall(r"[^\s,]+", mark["rules"] or ""):
            try:
                codes.update(rule.code for rule in matching([selector]))
            except UsageError as error:
                self.mistakes.append((line, str(error)))

    def cover(self, code: str, line: int, end_line: int) -> bool:
        """Whether a rule is turned off on any of these lines."""
        lines = range(line, end_line + 1) if self._on_line else ()
        return code in self._in_file or any(code in self._on_line.get(n, ()) for n in lines)

    def are_on(self, line: int, end_line: int) -> bool:
        """Whether any of these lines has a comment that turns off some rule."""
        return any(self._on_line.get(n) for n in range(line, end_line + 1))


def _starts_with_rules(text: str) -> bool:
    """Tell rules that lack their brackets from the reason for a comment that covers all."""
    found = LOOSE.match(text)
    names = [rule.name for rule in RULES]
    return bool(found and (found["sure"] or did_you_mean(found["name"].lower(), names)))


def covered_calls(text: str) -> Counter[str]:
    """Count, for each of our comments, the round brackets that are open anywhere on its line."""
    masked, counts = mask(text), Counter[str]()
    line_start, depth = 0, 0
    for start, end, _, quote, _ in literals(text):
        if not quote and MARK.search(text, start, end):
            counted, line_start = line_start, text.rfind("\n", 0, start) + 1
            depth += masked.count("(", counted, line_start) - masked.count(")", counted, line_start)
            counts[text[start:end].rstrip()] += depth + masked.count("(", line_start, start)
    return counts


def _comments(source: Source) -> Iterator[tuple[int, str]]:
    for line, text in [(cell.first_line, cell.text) for cell in source.cells] or [(1, source.text)]:
        counted = 0
        for literal in literals(text):
            if not literal.quote:
                line += text.count("\n", counted, literal.start)
                counted = literal.start
                yield line, text[literal.start : literal.end]
