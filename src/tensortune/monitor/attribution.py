"""Decide for each measured site whether it lost time that a repair would save, and why."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tensortune.core.durations import duration
from tensortune.core.quantities import elided
from tensortune.core.results.run import TimeBin
from tensortune.monitor.records import Counter, Site

MIN_REPEATS = 3
"""A second trace is normal: the last batch is smaller, or a flag has two values."""
MIN_REPEATS_OF_FRAMEWORK = 6
"""Keras traces up to three times before it has relaxed its shapes."""
OPTIMISING_PER_TRACING = 1.0
"""Bounds a new graph's first run where no call is repeated, so that computing is not counted."""
BACKWARD_PER_FORWARD = 2.0
"""Bounds the backward pass after a recompilation likewise."""
MIN_WAIT = 0.001
"""Handing over a batch that is ready takes up to this long."""
MIN_SHARE, MIN_BLOCKED = 0.1, 0.05
MIN_STARTING = 1.0
"""Less than this, spent on starting workers for each epoch, is the price of having them."""
MAX_CAUSES = 4


@dataclass(frozen=True)
class Loss:
    """The time that one site lost. `when` are the counters that place it on the timeline."""

    count: int
    seconds: float
    reason: str
    advice: str
    code: str | None
    when: Sequence[Counter]


def traces(site: Site) -> list[Counter]:
    """Return the counters of a site's traces or compilations, one for each cause."""
    return [site.counters[name] for name in ("first", "changed", "renewed")]


def _name(site: Site) -> str:
    return f"`{''.join(site.facts['name'][:1])}`"


def _tf_function_loss(site: Site) -> Loss | None:
    """Find a `tf.function` that is traced again and again.

    for step in range(100):
        train_step(batch, step)  # Each Python number needs a trace of its own.
    """
    counters, is_users = site.counters, bool(site.facts["origins"])
    causes = ["changed"] if site.facts["objects coexist"] else ["renewed", "changed"]
    causes = [cause for cause in causes if counters[cause].count]
    count = sum(counter.count for counter in traces(site))
    repeats = sum(counters[cause].count for cause in causes)
    min_count = MIN_REPEATS if is_users else MIN_REPEATS_OF_FRAMEWORK
    # Each of several layers may take its second trace, and each setting of a flag.
    objects = count - repeats + (0 if "renewed" in causes else counters["known objects"].count)
    if count < min_count or repeats < (min_count - 1) * max(objects, 1):
        return None
    seconds = sum(_retracing_seconds(site, cause) for cause in causes)
    subject = _name(site) if is_users else f"The library's {_name(site)}"
    start = f"{subject} was traced in {count:,} of {counters['calls'].count:,} calls"
    changes = site.facts["changes"][:MAX_CAUSES]
    why = ["it is a new function object each time"] if "renewed" in causes else []
    why += [text for _, _, text, _ in changes]
    reason = f"{start}: {'; '.join(why) or 'something other than its arguments changed'}"
    if counters["renewed"].count > counters["changed"].count and "renewed" in causes:
        advice, code = "Create the `tf.function` once, outside the loop.", "TT301"
        if not is_users:
            advice, code = "Compile the model once, outside the loop.", "TT402"
    elif any(is_python for *_, is_python in changes):
        advice, code = "Pass a tensor for what changes, and the same object for the rest.", "TT302"
    else:
        advice = "Give it an `input_signature` with open axes, or pad and cast the inputs alike."
        code = None
    return Loss(count, seconds, reason, advice, code, traces(site))


def _retracing_seconds(site: Site, cause: str) -> float:
    """Return the time of tracing, and of optimising each new graph on its first run."""
    tracing, rest = site.counters[cause], site.counters[cause + " rest"]
    if (steady := site.counters["steady"]).count or site.facts["xla"]:
        return tracing.seconds + max(rest.seconds - rest.count * steady.mean, 0)
    return tracing.seconds + min(rest.seconds, OPTIMISING_PER_TRACING * tracing.seconds)


def _torch_jit_loss(site: Site) -> Loss | None:
    """Find a module or function that is traced or scripted again and again.

    for batch in batches:
        torch.jit.trace(model, batch)(batch)
    """
    count, renewed = site.counters["calls"].count, site.counters["renewed"]
    if count < MIN_REPEATS or renewed.count < MIN_REPEATS - 1:
        return None
    verbs = " and ".join(site.facts["verb"])
    reason = f"{_name(site)} was {verbs} {count:,} times: `torch.jit` makes a new object each time"
    advice = "Compile it once, outside the loop, and call the result."
    return Loss(count, renewed.seconds, reason, advice, "TT502", traces(site))


def _torch_compile_loss(site: Site) -> Loss | None:
    """Find a function whose guards keep failing under `torch.compile`.

    for name in names:
        compiled(batch, name)
    """
    count, changed = sum(counter.count for counter in traces(site)), site.counters["changed"]
    is_often = count >= MIN_REPEATS and changed.count >= MIN_REPEATS - 1
    if len(site.facts["modes"]) > 1:  # Training and evaluating may each take a second one.
        is_often = is_often and count > 2 * (MIN_REPEATS - 1)
    if not is_often and not site.facts["hit limit"]:
        return None
    guards = "; ".join(f"`{guard}`" for guard in site.facts["guards"][:MAX_CAUSES])
    reason = f"{_name(site)} was compiled {count:,} times; failed guard: {guards or 'unknown'}."
    if site.facts["hit limit"]:
        reason += " The recompile limit was reached, so other such calls ran uncompiled"
    else:
        reason += " The recompile limit was not reached"
    advice = "Pass a tensor for a number that changes; for shapes, compile with `dynamic=True`."
    backward = min(site.counters["changed rest"].seconds, BACKWARD_PER_FORWARD * changed.seconds)
    return Loss(count, changed.seconds + backward, reason, advice, "TT503", traces(site))


def _session_loss(site: Site) -> Loss | None:
    """Find a line that keeps adding nodes to a graph that has already run.

    for step in range(100):
        session.run(tf.reduce_mean(loss))
    """
    if max(site.facts["repeats"], default=0) < MIN_REPEATS:
        return None
    nodes, rounds, ops = site.counters["nodes"], site.counters["rounds"], site.facts["ops"]
    names = elided(ops, MAX_CAUSES)
    reason = f"{nodes.count:,} nodes ({names}) were added between {rounds.count:,} session runs"
    later = rounds.bins[1:]  # The first has no step before it.
    if third := len(later) // 3:
        early, late = _step_time(later[:third]), _step_time(later[-third:])
        reason += f"; a step took {duration(early)} at first and {duration(late)} at the end"
    advice = "Build the ops once before the loop, and feed what changes through a placeholder."
    return Loss(nodes.count, site.counters["lost"].seconds, reason, advice, "TT101", [nodes])


def _step_time(bins: Sequence[TimeBin]) -> float:
    return sum(time_bin.seconds for time_bin in bins) / sum(time_bin.count for time_bin in bins)


def _wait_loss(site: Site) -> Loss | None:
    """Find a loop that spends much of each step on waiting for its input.

    for batch in DataLoader(images, batch_size=32):
        train_step(batch)
    """
    calls, later, blocked = (site.counters[name] for name in ("calls", "later", "blocked"))
    is_restarted = not later.count and all(site.facts["is direct"])
    waits = calls if is_restarted else later
    computing = site.counters["between"].seconds
    if is_restarted:
        computing = calls.last - calls.first - calls.seconds
    is_slow = waits.mean >= MIN_WAIT and waits.seconds >= MIN_BLOCKED
    is_often = waits.count >= (MIN_REPEATS if is_restarted else MIN_REPEATS - 1)
    is_large = waits.seconds >= MIN_SHARE * (waits.seconds + computing)
    starts, starting = calls.count - later.count, blocked.seconds - later.seconds
    is_mostly_starting = (
        bool(site.facts["starts workers"])
        and starts >= MIN_REPEATS
        and starting >= max(later.seconds + computing, MIN_STARTING)
    )
    if not (is_slow and is_often and is_large) and not is_mostly_starting:
        return None
    share = blocked.seconds / (blocked.seconds + computing)
    reason = f"Waiting for input took {share:.0%} of each step, {duration(calls.mean)} a batch"
    is_loader, code = site.probe == "torch_data", None
    if is_restarted:
        reason += "; a new iterator was started for each, so loading never overlapped computing"
        advice = "Make one iterator before the loop, and take each batch from it."
    elif is_mostly_starting:
        reason += f"; starting and ending the workers {starts:,} times took {duration(starting)}"
        advice = "Keep the workers between epochs with `persistent_workers=True`."
    elif site.facts["overlaps"] and all(site.facts["overlaps"]):
        reason += "; loading already overlaps computing, so only faster loading can win that"
        advice = "Load faster: add workers, or do less for each item."
        if not is_loader:
            advice = "Load faster: give `map` parallel calls, batch before it, or cache its result."
    else:
        gain = duration(site.counters["overlap"].seconds)
        reason += f"; overlapping loading with computing could win up to {gain}"
        advice, code = "End the pipeline with `.prefetch(tf.data.AUTOTUNE)`.", "TT205"
        if is_loader and site.facts["in memory"]:
            advice, code = "Slice the tensors by batch; the loader takes one row at a time.", None
        elif is_loader:
            advice, code = "Give the `DataLoader` workers with `num_workers`.", "TT506"
    return Loss(calls.count, blocked.seconds, reason, advice, code, [calls])


LOSS_FINDERS: dict[str, Callable[[Site], Loss | None]] = {
    "tf_functions": _tf_function_loss,
    "tf_sessions": _session_loss,
    "tf_data": _wait_loss,
    "torch_jit": _torch_jit_loss,
    "torch_compile": _torch_compile_loss,
    "torch_data": _wait_loss,
    "steps": lambda site: None,
}


def find_loss(site: Site) -> Loss | None:
    """Return what a site lost, or None if it is healthy."""
    return LOSS_FINDERS[site.probe](site)
