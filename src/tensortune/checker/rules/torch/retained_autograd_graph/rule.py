"""A loop adds up or keeps a loss together with its autograd graph.

## Why it costs

A loss refers to the graph that computed it, and the graph to the activations. A total or a list
that holds the loss keeps all that alive for every pass, until memory runs out. `backward` frees the
activations, but leaves the graph's nodes.

Measured: 50 batches held 50 MiB without `backward`, and 860 autograd nodes with it. Detached, they
held none.

## Slow

```python
total = 0
for batch, labels in loader:
    loss = criterion(network(batch), labels)
    loss.backward(retain_graph=True)
    total += loss
```

## Fast

```python
total = 0
for batch, labels in loader:
    loss = criterion(network(batch), labels)
    loss.backward(retain_graph=True)
    total += loss.detach()
```

`loss.item()` works too, but waits for the GPU.

## Levels

- **Warning:** no `backward` frees the graph, or it is called with `retain_graph=True`.
- **Note:** `backward` frees the activations, or may do so out of sight, so only some kilobytes stay
  for each pass.
- **Dismissed:** gradients are taken through the total, or it goes where that may happen.
- **Dismissed:** the loop has under five passes.

Nothing is reported where gradients are off or may be, or where the weights may be frozen.

## Fix

`.detach()` is added to the loss.

- **Safe:** the loss is shown to be a tensor, and only the numbers of what is kept are used, as by
  `item()`.
- **Unsafe:** what is kept reaches code that is not understood, or is printed as a tensor, which
  shows its `grad_fn`. So it is where PyTorch may refuse a tensor with a graph: it shares memory
  with a view and is changed in place, its errors may be caught, or the program uses
  `inference_mode`.
- **None:** the loss may be a number or a container.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frameworks.torch.autograd import (
    Escapes,
    Kept,
    differentiated,
    escapes_of,
    retains_graph,
    trained_tensors,
)
from tensortune.checker.frameworks.torch.eval_loops import (
    accumulates_graph,
    escapes_of_whole,
    goes_over_loader,
    is_named_evaluation,
)
from tensortune.checker.frameworks.torch.forward_passes import (
    is_in_eval_mode,
    network_calls,
    running_networks,
)
from tensortune.checker.frameworks.torch.grad_mode import is_recorded, records_graph
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.invariance import iteration_of
from tensortune.checker.loops.loops import Loop, Repetition, repetitions_as_entered, site_in_loop
from tensortune.checker.rules.api import (
    Occurrence,
    Rule,
    Verdict,
    dismissed,
    note,
    per_repetition,
    warning,
)
from tensortune.checker.rules.torch.retained_autograd_graph.fix import detach
from tensortune.checker.semantic.program import Body, Value
from tensortune.core.results.check import Level

ADVICE = "Keep `loss.detach()`, or `loss.item()`."
PLACED = (Tag.CALL, Tag.ATTR, Tag.OP, Tag.STORE_ITEM)


def find(body: Body) -> Iterator[Occurrence]:
    sources = [(loss, True) for loss in differentiated(body)]
    sources += [(made, False) for made in trained_tensors(body) + network_calls(body)]
    for source, is_loss in sources:
        if is_loss or is_recorded(source):
            yield from find_accumulations(source, escapes_of(source, is_loss))


def find_accumulations(source: Value, escapes: Escapes) -> Iterator[Occurrence]:
    """Yield the verdict on each place that keeps a loss.

    What keeps a reported total in turn has the same cause, and is left out.
    """
    follow_ons: set[Value] = set()
    for kept in escapes.kept:
        site = kept.site
        if kept.held.is_loss and site.tag in PLACED and site.span and site not in follow_ons:
            found = repetitions_as_entered(site)
            verdicts = partial(classify, source, escapes, kept)
            for occurrence in per_repetition(site, found, verdicts, partial(detach, kept)):
                yield occurrence
                if occurrence.verdict.level is not Level.DISMISSED:
                    follow_ons.update(later.site for later in escapes_of(kept.term, True).kept)


def classify(source: Value, escapes: Escapes, kept: Kept, repetition: Repetition) -> Verdict | None:
    loop, site = repetition
    iteration, is_output = iteration_of(loop), source in network_calls(source.body)
    is_fresh = iteration.runs(kept.held.value if source in trained_tensors(source.body) else source)
    if not is_fresh or not accumulates_graph(loop, kept.seen_at(site)):
        return None
    if is_output and not records_graph_in(loop, source):
        return None
    backward = [call for call in escapes.backward if iteration.runs(call)]
    retains = bool(backward) and all(map(retains_graph, backward))
    later = escapes_of_whole(kept)
    # After `losses.append(loss)`, `losses[-1].backward(retain_graph=True)` needs only the last.
    is_history = retains and kept.container is not None
    if any(call not in backward or not is_history for whole in later for call in whole.backward):
        return dismissed("Gradients are taken through what the passes add up")
    is_evaluated = is_named_evaluation(loop) or (is_output and is_in_eval_mode(source))
    is_metric = backward or is_evaluated or goes_over_loader(loop)
    if not is_metric and any(whole.escapes for whole in later):
        return dismissed("What the passes add up goes where gradients may be taken through it")
    # Unknown code, as in `trainer.step(loss)`, may call `backward` out of sight.
    is_handed_on = any(term.tag == Tag.CALL and iteration.runs(term) for term in escapes.lost)
    if not retains and (backward or (is_handed_on and not is_evaluated)):
        return note("Each pass's loss is kept with the nodes of its autograd graph", ADVICE)
    message = "Each pass's loss is kept with its whole autograd graph, so memory grows"
    return warning(message, ADVICE)


def records_graph_in(loop: Loop, call: Value) -> bool:
    """Whether a network records a graph when this loop runs it.

    A helper that runs the network may have other callers, with gradients on.
    """
    seen = call if call.body is loop.frame.body else site_in_loop(loop, call)
    return seen is not None and records_graph(seen)


RULE = Rule("TT505", "retained-autograd-graph", __doc__, running_networks, find, torch_api.PACKAGES)
