"""The fixpoint solver and the memoizing decorators, on graphs that stand in for a program."""

import itertools
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensortune.checker.engine.deep_recursion import run_deep
from tensortune.checker.semantic.query.lazy import lazy
from tensortune.checker.semantic.query.limits import MAX_ROUNDS, CutShortError, SearchLimit
from tensortune.checker.semantic.query.memo import fixpoint, memoized
from tensortune.checker.semantic.query.solver import Cell, Solver
from tensortune.core.graphs import reachable

LIMIT = SearchLimit(2, "things")


class Graph:
    """Has what the decorators need of a `Program`, and counts how often each query is computed."""

    def __init__(self, edges, errors=None):
        self.program, self.memo, self.solver = self, {}, Solver()
        self.edges, self.errors, self.computed = edges, errors or {}, Counter()


@fixpoint(frozenset())
def closure(graph, node):
    graph.computed[node] += 1
    found = frozenset({node}).union(*(closure(graph, other) for other in graph.edges[node]))
    if node in graph.errors:
        raise graph.errors[node]
    return found


@memoized
def memoized_closure(graph, node):
    graph.computed["memoized", node] += 1
    return closure_through_memo(graph, node)


@fixpoint(frozenset())
def closure_through_memo(graph, node):
    return frozenset({node}).union(*(memoized_closure(graph, other) for other in graph.edges[node]))


def test_without_a_cycle_each_query_is_computed_once():
    graph = Graph({"a": "bc", "b": "d", "c": "d", "d": ""})
    assert closure(graph, "a") == closure(graph, "a") == set("abcd")
    assert graph.computed == Counter("abcd")


@pytest.mark.parametrize("order", list(map("".join, itertools.permutations("abcd"))))
def test_a_cycle_has_one_answer_whichever_query_comes_first(order):
    graph = Graph({"a": "b", "b": "ca", "c": "bd", "d": "d"})
    answers = {node: closure(graph, node) for node in order}
    assert answers == {**dict.fromkeys("abc", frozenset("abcd")), "d": {"d"}}


def test_a_settled_cycle_is_not_computed_again():
    graph = Graph({"a": "b", "b": "c", "c": "a"})
    closure(graph, "a")
    graph.computed.clear()
    assert [closure(graph, node) for node in "abc"] == [set("abc")] * 3
    assert not graph.computed


def test_only_the_members_of_a_cycle_are_repeated():
    graph = Graph({"top": ["a"], "a": ["b"], "b": ["a", "leaf"], "leaf": []})
    closure(graph, "top")
    assert graph.computed["top"] == graph.computed["leaf"] == 1 < graph.computed["b"]


NODES = range(7)


@pytest.mark.parametrize("query", [closure, memoized_closure])
@given(
    st.fixed_dictionaries({node: st.lists(st.sampled_from(NODES), max_size=3) for node in NODES}),
    st.permutations(NODES),
)
def test_any_graph_in_any_order_gives_the_least_fixpoint(query, edges, order):
    graph = Graph(edges)
    assert [query(graph, node) for node in order] == [reachable([node], edges) for node in order]


def test_a_deep_chain_takes_one_computation_for_each_link():
    @fixpoint(0)
    def depth(graph, node):
        graph.computed[node] += 1
        return depth(graph, node - 1) + 1 if node else 0

    graph = Graph({})
    assert run_deep(lambda node: depth(graph, node), 5000) == 5000
    assert set(graph.computed.values()) == {1}


def test_a_cycle_that_is_longer_than_the_limit_of_rounds_settles_in_a_few():
    graph = Graph({node: [(node + 1) % 500] for node in range(500)})
    assert len(run_deep(lambda node: closure(graph, node), 0)) == 500
    assert max(graph.computed.values()) <= 3


def test_a_cycle_that_never_settles_is_cut_short():
    @fixpoint(0)
    def counter(graph):
        return counter(graph) + 1

    with pytest.raises(CutShortError) as cut:
        counter(Graph({}))
    assert cut.value.limit is MAX_ROUNDS


def test_an_answer_that_swings_settles_on_all_that_it_has_been():
    class Growing(Cell):
        def with_earlier(self, answer):
            return tuple(dict.fromkeys((*self.answer, *answer)))

    def opposite(cell):
        return ("off",) if solver.solve(cell, opposite, cell) == ("on",) else ("on",)

    solver, cell = Solver(), Growing()
    assert set(solver.solve(cell, opposite, cell)) == {"on", "off"}


def test_a_cut_reaches_all_that_rest_on_it_and_no_other_query():
    edges = {"top": ["done", "a"], "a": ["b", "cut"], "b": ["a"], "cut": [], "done": []}
    graph = Graph(edges, {"cut": CutShortError(LIMIT)})
    for node in ("top", "a", "b", "cut", "top"):
        with pytest.raises(CutShortError) as cut:
            closure(graph, node)
        assert cut.value.limit is LIMIT
    assert closure(graph, "done") == {"done"}
    assert set(graph.computed.values()) == {1}


def test_another_error_is_not_remembered():
    graph = Graph({"a": "bc", "b": "a", "c": ""}, {"c": ZeroDivisionError()})
    with pytest.raises(ZeroDivisionError):
        closure(graph, "a")
    graph.errors.clear()
    assert closure(graph, "b") == closure(graph, "a") == set("abc")


def test_memoized_answers_are_kept_for_each_program_and_argument():
    @memoized
    def nothing(graph, key):
        graph.computed[key] += 1

    one, other = Graph({}), Graph({})
    for graph, key in [(one, "a"), (one, "a"), (one, "b"), (other, "a")]:
        assert nothing(graph, key) is None
    assert (one.computed, other.computed) == (Counter("ab"), Counter("a"))


def test_a_memoized_cut_is_raised_again_without_a_search():
    @memoized
    def search(graph):
        graph.computed["search"] += 1
        return list(LIMIT.checked("abc"))

    graph = Graph({})
    for _ in range(2):
        with pytest.raises(CutShortError):
            search(graph)
    assert graph.computed["search"] == 1


def test_a_limit_allows_its_own_number():
    assert list(LIMIT.checked("ab")) == ["a", "b"]
    assert LIMIT.reason == "The search met more than 2 things"


def test_a_lazy_property_is_computed_once_for_each_object():
    class Holder:
        @lazy
        def items(self):
            return []

    one, other = Holder(), Holder()
    assert one.items is one.items is not other.items
