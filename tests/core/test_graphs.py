from tensortune.core.graphs import breadth_first, reachable, reversed_edges, topological_order


def test_reachable_follows_cycles_and_ends_at_vertices_without_edges() -> None:
    edges = {"a": "b", "b": "ac", "d": "a"}
    assert reachable(iter("a"), edges) == {"a", "b", "c"}
    assert reachable("", edges) == set()


def test_reversed_edges_keep_the_keys() -> None:
    assert reversed_edges({"a": "bbx", "b": ""}) == {"a": [], "b": ["a", "a"]}


def test_topological_order_is_breadth_first_and_ignores_outside_vertices() -> None:
    assert topological_order({"c": "bb", "b": "a", "a": "x", "d": ""}) == list("adbc")


def test_topological_order_leaves_out_what_waits_for_a_cycle() -> None:
    assert topological_order({"a": "", "b": "ac", "c": "b", "d": "c", "e": "e"}) == ["a"]


def test_breadth_first_is_ordered_and_asks_only_for_what_is_wanted():
    edges, asked = {"a": "cb", "b": "ad", "c": "d", "d": ""}, []
    assert list(breadth_first("aa", edges.__getitem__)) == list("acbd")
    walk = breadth_first("a", lambda vertex: asked.append(vertex) or edges[vertex])
    assert (next(walk), next(walk), asked) == ("a", "c", ["a"])
