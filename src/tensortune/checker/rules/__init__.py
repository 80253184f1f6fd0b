"""The rules, one to a file."""

from collections.abc import Iterable

from tensortune.checker.rule import Rule
from tensortune.checker.rules import (
    cache_after_randomness,
    concat_in_loop,
    eager_training_step,
    function_defined_in_loop,
    generator_over_array,
    inference_with_gradients,
    jit_in_loop,
    map_before_batch,
    missing_prefetch,
    model_setup_in_loop,
    predict_in_loop,
    recompiling_argument,
    repeated_graph_node,
    retained_autograd_graph,
    serial_data_loader,
    serial_map,
    session_in_loop,
    tensor_from_array_list,
    traced_control_flow,
    unrolled_python_loop,
    varying_python_argument,
)
from tensortune.core.rules import selected

RULES = (
    repeated_graph_node.RULE,
    session_in_loop.RULE,
    concat_in_loop.RULE,
    map_before_batch.RULE,
    serial_map.RULE,
    cache_after_randomness.RULE,
    generator_over_array.RULE,
    missing_prefetch.RULE,
    function_defined_in_loop.RULE,
    varying_python_argument.RULE,
    unrolled_python_loop.RULE,
    eager_training_step.RULE,
    predict_in_loop.RULE,
    model_setup_in_loop.RULE,
    traced_control_flow.RULE,
    jit_in_loop.RULE,
    recompiling_argument.RULE,
    tensor_from_array_list.RULE,
    retained_autograd_graph.RULE,
    serial_data_loader.RULE,
    inference_with_gradients.RULE,
)


def matching(selectors: Iterable[str]) -> list[Rule]:
    return selected(RULES, selectors)
