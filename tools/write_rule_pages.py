"""Write docs/rules/ from the rules' docstrings."""

from pathlib import Path

from tensortune.cli.rule import all_rules

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "rules"
NOTICE = "<!-- Written by tools/write_rule_pages.py from the rule's docstring. -->\n"


def pages() -> dict[str, str]:
    return {f"{rule.code}.md": NOTICE + rule.document for rule in all_rules()}


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
