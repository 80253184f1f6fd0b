"""PyTorch models with more to them than a `forward`: methods, state, caches and checks."""

import itertools

import torch
from torch import nn

CALLS = {"count": 0}
ROWS = 0


class Plain(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)

    def forward(self, x):
        return self.linear(x)


class Words(Plain):
    def __init__(self):
        super().__init__()
        self.words, self.language = ["yes", "no"], "en"

    @torch.jit.export
    def word(self, index: int = 1) -> str:
        return self.words[index]


class Labelled(Plain):
    def __init__(self):
        super().__init__()
        self.names, self.head, self.version = ["cat", "dog"], Words(), 3

    def forward(self, x):
        return self.head(self.encode(x, 2.0))

    @torch.jit.export
    def encode(self, x, scale: float = 2.0):
        return self.linear(x) * scale

    @torch.jit.export
    def labels(self) -> list[str]:
        return self.names


class Unscriptable(Labelled):
    def forward(self, x, **options):
        return (lambda y: y + 1)(self.encode(x))


class Adjustable(Plain):
    def __init__(self):
        super().__init__()
        self.scale = 1.0

    def forward(self, x):
        return self.linear(x) * self.scale

    @torch.jit.export
    def set_scale(self, scale: float):
        self.scale = scale


class Counter(Plain):
    def __init__(self):
        super().__init__()
        self.calls = 0

    def forward(self, x):
        self.calls += 1
        return self.linear(x) * (2 if self.calls > 1000 else 1)


class CountingBuffer(Plain):
    def __init__(self):
        super().__init__()
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x):
        self.calls.add_(1)
        return self.linear(x) * (1 + (self.calls > 1000))


class Tally:
    def __init__(self):
        self.calls = 0


class CountingObject(Plain):
    def __init__(self):
        super().__init__()
        self.tally = Tally()

    def forward(self, x):
        self.tally.calls += 1
        return self.linear(x) * (2 if self.tally.calls > 1000 else 1)


class CountingGlobally(Plain):
    def forward(self, x):
        CALLS["count"] += 1
        return self.linear(x)


class CountingRows(Plain):
    def forward(self, x):
        global ROWS
        ROWS += len(x)
        return self.linear(x)


class CountingInClass(Plain):
    calls = 0

    def forward(self, x):
        type(self).calls += 1
        return self.linear(x)


class CountingLazily(Plain):
    def __init__(self):
        super().__init__()
        self.calls = itertools.count()

    def forward(self, x):
        return self.linear(x) * (1 + (next(self.calls) > 1000))


class Drifting(Plain):
    def forward(self, x):
        self.linear.bias.data += 1e-7
        return self.linear(x)


class Statistics(Plain):
    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.zeros(4))
        self.register_buffer("variance", torch.ones(4))

    def forward(self, x):
        return nn.functional.batch_norm(x.flatten(0, 1), self.mean, self.variance, training=True)


class Peak(Plain):
    peak = 0.0

    def forward(self, x):
        self.peak = max(self.peak, float(x.abs().max()))
        return self.linear(x) / max(self.peak, 1e6)


class Previous(Plain):
    previous = None

    def forward(self, x):
        y = x if self.previous is None or x.max() < 1e6 else self.previous
        self.previous = x
        return self.linear(y)


class Calibrating(Plain):
    offset = None

    def forward(self, x):
        if self.offset is None:
            self.offset = x.mean() * 1e-9
        return self.linear(x) + self.offset


class Longest(Plain):
    longest = 0

    def forward(self, x):
        self.longest = max(self.longest, x.size(1))
        return self.linear(x) / self.longest


class Rotary(Plain):
    def __init__(self):
        super().__init__()
        self.length, self.table = 0, torch.zeros(0)

    def forward(self, x):
        if x.size(1) > self.length:
            self.length = x.size(1)
            self.table = torch.arange(self.length).float().cos()
        return self.linear(x) * self.table[: x.size(1), None]


class MaskForEachLength(Plain):
    def __init__(self):
        super().__init__()
        self.masks = {}

    def forward(self, x):
        if x.size(1) not in self.masks:
            self.masks[x.size(1)] = torch.ones(x.size(1), x.size(1)).tril()
        return self.masks[x.size(1)] @ self.linear(x)


class KeepingItsLast(Plain):
    def __init__(self):
        super().__init__()
        self.linear, self.lstm = nn.utils.weight_norm(self.linear), nn.LSTM(4, 4)

    def forward(self, x):
        self.hidden = self.linear(x)
        return self.lstm(self.hidden)[0]


def require_small(peak):
    if peak > 1e6:
        raise ValueError("large")  # handed on


class Guarded(Plain):
    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(4)

    def forward(self, x):
        assert x.dtype == torch.float32 and x.dim() == 3
        assert x.size(1) < 1000  # length
        if torch.isnan(x).any():
            raise ValueError("NaN")  # raising
        torch._assert(bool((x > -1e6).all()), "low")  # asserting
        return self.norm(self.linear(x).transpose(1, 2))


class GuardedIndirectly(Plain):
    def forward(self, x, mode="plain"):
        if mode != "plain":
            raise ValueError(mode)
        require_small(x.max().item())
        return self.linear(x)


class GuardedForExport(Plain):
    def forward(self, x):
        torch._check(x.max().item() < 1e6)  # checking
        return self.linear(x.float())


class Describing(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(9, 4)

    def forward(self, ids):
        return {"states": self.table(ids), "label": "cat", "nothing": None}


def describing():
    return Describing(), torch.tensor([[1, 8], [0, 3]])
