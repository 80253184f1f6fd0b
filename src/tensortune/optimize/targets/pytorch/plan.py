"""The inspections of a PyTorch model. The other targets build its candidates."""

from tensortune.optimize.types import TORCH_FORMATS, Call, Plan

PLAN = Plan(
    TORCH_FORMATS,
    inventory=Call(f"{__package__}.inventory", "inventory"),
    state_search=Call(f"{__package__}.state", "search"),
)
