"""Small models for the tests of PyTorch's formats. Only tests that have torch import this."""

import torch
from torch import nn
from torch._higher_order_ops import map as map_rows
from torch._higher_order_ops import scan, while_loop
from torch.nn import functional


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(10, 4)
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.ReLU(True), nn.Dropout())
            for _ in range(2)
        )
        self.head = nn.Linear(4, 10)
        self.head.weight = self.table.weight
        self.unused = nn.Linear(3, 3)

    def forward(self, ids):
        x = self.table(ids)
        for layer in self.layers:
            x = layer(x)
        return self.head(x).view(x.size(0) * 2, -1)


class Flow(nn.Module):
    def forward(self, x):
        with torch.no_grad():
            x = x * 2
        x = torch.cond(x.sum() > 0, lambda t: t.sin(), lambda t: t.cos(), (x,))
        _, x = while_loop(lambda i, t: i < 3, lambda i, t: (i + 1, t * 2), (torch.tensor(0), x))
        x = map_rows(lambda row: row + 1, x)
        _, x = scan(lambda total, row: (total + row, total * row), torch.zeros(4), x)
        return {"values": x, "places": x.nonzero()}


class Derived(nn.Module):
    def forward(self, long, short, factor):
        return torch.cat([long[::2], short]) * factor, functional.avg_pool1d(long[None], 3, 2)


class Products(nn.Module):
    def __init__(self):
        super().__init__()
        self.grouped = nn.Conv2d(4, 6, 3, stride=2, groups=2)
        self.transposed = nn.ConvTranspose2d(4, 6, 3, stride=2, groups=2)
        self.line = nn.Conv1d(6, 2, 3, padding="same")
        self.linear = nn.Linear(8, 5)
        self.gru = nn.GRU(8, 3, num_layers=2, bidirectional=True, batch_first=True)
        self.lstm = nn.LSTM(8, 6, proj_size=3)
        self.cell = nn.LSTMCell(8, 3)

    def forward(self, x):
        rows, square = x[:, 0], x[0, 0, :, :6]
        return (
            self.grouped(x),
            self.transposed(x),
            self.line(rows),
            self.linear(x),
            x @ x.transpose(2, 3),
            torch.addmm(square, square, square),
            torch.baddbmm(rows, rows[:, :, :6], rows),
            torch.einsum("...ij,...kj->...ik", x, x[:, :, :5]),
            functional.scaled_dot_product_attention(x, x[:, :, :5], x[:, :, :5, :3]),
            self.gru(rows)[0],
            self.lstm(rows)[0],
            self.cell(rows[0])[0],
        )


class Changes(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("calls", torch.zeros(1))

    def forward(self, x):
        self.calls.add_(1)
        shared = x.exp()
        before = shared.sin()
        apart = x.tanh()
        shared.view(-1).mul_(2)
        after = shared.sin()
        own = x.cos().view(-1).relu_()
        unset = torch.empty_like(x), torch.empty_like(x)
        return torch.cat([before, apart, after]), own, unset, x + 1, x + 1, x + 1.0, x + 2


class Wasteful(nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution = nn.Conv2d(1, 1, 1)
        self.norm = nn.BatchNorm2d(1)

    def forward(self, x):
        x.erf()
        y = torch.relu(self.norm(self.convolution(x)))
        return (y.sin() + y.sin()).tanh().sigmoid() + torch.ones(3).cumsum(0)


class BothTwinsReturned(nn.Module):
    def forward(self, x):
        return x.sin(), x.sin()


class OneTwinReturned(nn.Module):
    def forward(self, x):
        return x.sin().cos(), x.sin()


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0

    def forward(self, x):
        self.calls += 1
        return x[: self.calls]


class Nested(nn.Module):
    def forward(
        self,
        pair: tuple[torch.Tensor, torch.Tensor],
        batch: dict[str, torch.Tensor],
        mask: torch.Tensor | None = None,
        times: int = 2,
    ):
        x = pair[0] @ pair[1] + batch["bias"]
        if mask is not None:
            x = x[mask]
        return {"tiled": x.repeat(times, 1)}


class Collects(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(4, 2)

    def forward(self, x):
        results = []
        results.append(self.gru(x)[0])
        return torch.stack(results)


class Restoring(nn.Module):
    """Loading it runs `__setstate__`."""

    def __init__(self, path):
        super().__init__()
        self.path = path

    @torch.jit.export
    def __getstate__(self):
        return self.path, self.training

    @torch.jit.export
    def __setstate__(self, state: tuple[str, bool]):
        self.path, self.training = state
        torch.save(torch.ones(1), state[0])

    def forward(self, x):
        return x


def steps(x):
    rows = []
    for index in range(x.size(0)):
        rows.append(x[index].sin())
    return torch.stack(rows, 1)


def grows(x):
    for _ in range(3):
        x = torch.cat([x, x])
    return x


def grows_by_data(x):
    while bool(x.sum() < 100):
        x = torch.cat([x, x])
    return x


def stays_by_data(x):
    while bool(x.sum() < 100):
        x = x * 2
    return x


def endless(x):
    count = 0
    while True:
        count += 1
    return x[:count]


def sides_differ(x):
    return x[:1] if bool(x.sum() > 0) else x[:2]


def side_by_shape(x):
    if x.dim() != 2:
        raise ValueError("Not a matrix.")
    return x[:1] if x.size(0) > 2 else x[:2]


def appends_by_data(x):
    sizes = [2]
    if bool(x.sum() > 0):
        sizes.append(3)
    return x.new_zeros(sizes)


def counts_by_data(x):
    count = torch.ones(2, dtype=torch.long)
    count[int(x.argmax()) % 2].add_(1)
    return x[: int(count[0])]


def counts_in_a_loop(x):
    count = torch.ones([], dtype=torch.long)
    y = x
    while bool(x.sum() < 100):
        y = x[: int(count)]
        count.add_(1)
    return y[:, :1]


def reshapes_by_data(x):
    y = x.clone()
    if bool(x.sum() > 0):
        y.unsqueeze_(0)
    return y.sin()


def appends_in_a_loop(x):
    other = [1]
    if bool(x.sum() > 0):
        other.append(1)
    sizes = [x.size(0)]
    y = x[:1]
    while bool(x.sum() < 100):
        y = x[: len(sizes)]
        sizes.append(1)
    return y.sin() + len(other)


def asks_the_device(x):
    return x[:1] if x.device == torch.device("cuda") else x[:2]


def selects(x):
    return x[x > 0]


def draws(x):
    return x[: int(torch.randint(1, 3, [1]))]


def changes_through_containers(x):
    y = x.exp()
    items = [y]
    before = torch.cat(items)
    items.append(x.cos())
    if bool(x.sum() > 0):
        items[0].mul_(2)
    return before, y.sin(), torch.stack(items)
