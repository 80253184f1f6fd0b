"""`tensortune rule`."""

import click

from tensortune.cli.output import write_report
from tensortune.core.rules import DescribedRule, selected


@click.command()
@click.argument("code", required=False)
def rule(code: str | None) -> None:
    """List the rules, or explain the one with this code, name or prefix."""
    rules = all_rules()
    if code is None:
        width = max(len(each.name) for each in rules)
        lines = [f"{each.code}  {each.name:{width}}  {each.summary}\n" for each in rules]
        write_report(lines, None)
    else:
        write_report(["\n".join(each.document for each in selected(rules, [code]))], None)


def all_rules() -> list[DescribedRule]:
    from tensortune.checker.rules import registry as of_check
    from tensortune.graph import rules as of_graph

    return [*of_check.RULES, *of_graph.RULES]
