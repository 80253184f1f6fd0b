"""Rule pages use only the Markdown that the HTML report can render."""

import re
from html import unescape

import pytest
from markdown_it import MarkdownIt

from tensortune.checker.rules.registry import RULES
from tensortune.report.html.markdown import markdown

EVERY_FORM = """\
Some *stress*, **strong `code`**, a [link](other.md) and `a * b * <c>`,
on two lines & more.

## Heading

```python
if a < b:

    # **not strong**
```

- One item
  that goes on.
- Another.

| Left | Right |
|---|---|
| `a` | b |
"""


def outline(html):
    """Return the tags and words, but not what differs on purpose: links and heading ranks."""
    html = re.sub(r"<(/?)h\d>", r"<\1h>", re.sub(r"</?(a|span)\b[^>]*>", "", html))
    tokens = re.findall(r"(</?\w+)[^>]*>|([^\s<]+)", html)
    return [name or unescape(word) for name, word in tokens]


@pytest.mark.parametrize(
    "page", [EVERY_FORM, *(rule.page for rule in RULES)], ids=["all", *(r.code for r in RULES)]
)
def test_pages_render_as_with_a_full_parser(page):
    assert outline(markdown(page)) == outline(MarkdownIt().enable("table").render(page))


def test_code_keeps_its_lines():
    assert "if a &lt; b:\n\n    # **not strong**<" in markdown(EVERY_FORM)
