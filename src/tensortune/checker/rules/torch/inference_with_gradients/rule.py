"""An evaluation loop runs a PyTorch model with gradients on, and never uses them.

## Why it costs

`eval()` does not turn autograd off. Each call keeps its activations for a backward pass, for as
long as its output lives. That raises the peak of memory, and outputs that are kept make it grow
with each pass. The time hardly changes.

Measured: 50 kept outputs held 50 MiB of activations, and a dropped one 1 MiB. Under `no_grad` they
held none.

## Slow

```python
network.eval()
scores = []
for batch, _ in loader:
    scores.append(network(batch))
```

## Fast

```python
network.eval()
scores = []
with torch.no_grad():
    for batch, _ in loader:
        scores.append(network(batch))
```

## Levels

An *evaluation loop* takes no gradients, and runs a model after its `eval()`, goes over a
`DataLoader`, or is named for testing or predicting. Any other loop counts if every use of its
outputs is seen, and it keeps them or the program takes no gradients at all, unless it
unrolls a recurrent cell.

- **Warning:** the outputs, or something that holds their graph, are collected or added up.
- **Note:** they are dropped after each pass.
- **Dismissed:** gradients are taken through the output, or it goes where that may happen.
- **Dismissed:** gradients are off or may be; the weights may be frozen; or the loop has under five
  passes.

## Fix

The statement that calls the model goes under `with torch.no_grad():`.

- **Safe:** the statement is understood whole, and only the numbers of the tensors that it makes are
  used, as by `item()` or `argmax`. No error of theirs may be caught, and the program does not use
  `inference_mode`.
- **Unsafe:** one of those tensors reaches code that is not understood, is changed in place, or is
  printed with its `grad_fn`; or the model may have hooks, or is a library's, or has attention
  layers, which take another path without gradients.
- **None:** a weight changes a view of the output in place, or the file would newly import PyTorch
  in a project that also uses TensorFlow.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frameworks.torch.autograd import Kept, escapes_of
from tensortune.checker.frameworks.torch.eval_loops import (
    accumulates_graph,
    escapes_of_whole,
    goes_over_loader,
    is_named_evaluation,
    is_recurrent,
    takes_gradients,
)
from tensortune.checker.frameworks.torch.forward_passes import (
    is_in_eval_mode,
    network_calls,
    network_of,
    running_networks,
)
from tensortune.checker.frameworks.torch.grad_mode import records_graph
from tensortune.checker.frameworks.torch.modules import is_torch_class
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.invariance import iteration_of
from tensortune.checker.loops.loops import Repetition, repetitions
from tensortune.checker.rules.api import (
    Occurrence,
    Rule,
    Site,
    Verdict,
    dismissed,
    in_one_loop,
    note,
    until_warning,
    warning,
    within_limits,
)
from tensortune.checker.rules.torch.inference_with_gradients.fix import without_gradients
from tensortune.checker.semantic.import_closure import is_mentioned_with
from tensortune.checker.semantic.program import Body, Value

ADVICE = "Run the loop under `with torch.no_grad():`."


def find(body: Body) -> Iterator[Occurrence]:
    for call in network_calls(body):
        yield from within_limits(Site.of(call), until_warning(at_call(call)))


def at_call(call: Value) -> Iterator[Occurrence]:
    """Yield a verdict for each loop that repeats a network's call."""
    for repetition in repetitions(call):
        shown = outside_network(repetition)
        yield from in_one_loop(shown, partial(classify, repetition), without_gradients)


def outside_network(repetition: Repetition) -> Repetition:
    """Return the repetition to show: the call of a method such as `encode`, not of its layers."""
    loop, site = repetition
    if network_of(site).tag != Tag.ATTR:
        return repetition
    outside = (c for c in repetition.path if not (c.body.owner and is_torch_class(c.body.owner)))
    return Repetition(loop, next(outside, site))


def classify(repetition: Repetition, shown: Repetition) -> Verdict | None:
    """Classify a network's call. Outside evaluation loops, any doubt gives no verdict at all."""
    loop, site = repetition
    if any(frame.body.name == "forward" for frame in repetition.frames):
        return None
    # `model.eval()` or `def validate():` states the purpose. `for x in loader:` only hints at it.
    is_evaluated = is_in_eval_mode(site) or is_named_evaluation(loop)
    is_evaluation = is_evaluated or goes_over_loader(loop)
    is_trained = is_mentioned_with(site.body.file, torch_api.GRADIENT_TAKERS)
    if not is_evaluation and is_trained and site.frame is not loop.frame:
        return None  # The helper that runs the network may serve training too.
    if takes_gradients(iteration_of(loop)):
        return None
    if not records_graph(site):
        return dismissed("Gradients are off here, or may be") if is_evaluation else None
    escapes, accumulations = escapes_of(site, False), accumulations_of(repetition)
    all_escapes = [escapes, *(later for kept in accumulations for later in escapes_of_whole(kept))]
    # Nobody takes gradients through what a whole loader has added up.
    may_train = escapes.is_lost_in(iteration_of(loop)) if is_evaluation else escapes.escapes
    if any(each.backward for each in all_escapes) or (may_train and not is_evaluated):
        return dismissed("Gradients may be taken through the output") if is_evaluation else None
    if not is_evaluation and is_recurrent(site):
        return None
    if any(is_evaluation or not kept.held.is_loss for kept in accumulations):
        return warning("Each pass's output is kept with its activations, so memory grows", ADVICE)
    if is_evaluation or not (is_trained or accumulations):
        return note("The model records gradients that are never used, which takes memory", ADVICE)
    return None


def accumulations_of(repetition: Repetition) -> list[Kept]:
    """Return where the loop keeps the output of each iteration, as in `scores.append(model(x))`."""
    loop, site = repetition
    kept = escapes_of(site, False).kept
    return [each for each in kept if loop.path(each.site) and accumulates_graph(loop, each)]


RULE = Rule(
    "TT507", "inference-with-gradients", __doc__, running_networks, find, torch_api.PACKAGES
)
