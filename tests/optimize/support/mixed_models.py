"""Models that neither plain tracing nor plain scripting converts."""

import math

import torch
from torch import nn
from torch.nn import functional

WIDTH = 4


class Opaque(nn.Module):
    """It can be traced, and cannot be scripted."""

    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(WIDTH, WIDTH)

    def forward(self, x, **options):
        return (lambda y: torch.tanh(y) * options.get("scale", 1))(self.linear(x))


class Base(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = Opaque(), Opaque()


class Gate(nn.Module):
    def forward(self, x):
        if x.mean() > 0:  # gate
            return x * 2
        return x - 1


class GatedChild(Base):
    def __init__(self):
        super().__init__()
        self.gate = Gate()

    def forward(self, x):
        return self.second(self.gate(x) + self.first(x))


class ChildOnEachSide(Base):
    def forward(self, x):
        if x.mean() > 3:  # noqa: SIM108
            y = self.first(x, scale=2)
        else:
            y = self.second(x)
        return {"y": y, "total": y.sum(-1)}


class ShapeLoop(Base):
    def forward(self, x):
        total = 0
        for step in range(x.size(1)):
            total += self.first(x[:, step]) * (step + 1)
        return total


class Recurrent(Base):
    def __init__(self):
        super().__init__()
        self.cell = nn.LSTMCell(WIDTH, WIDTH)

    def forward(self, x):
        state, outputs = None, []
        for step in x.unbind(1):
            state = self.cell(self.first(step), state)
            outputs.append(state[0])
        return torch.stack(outputs, dim=1) + x, state


class LongInputs(Base):
    def forward(self, x):
        if x.size(1) > 512:  # long
            x = x[:, -512:].reshape(-1, 512, WIDTH) * 2
        return self.first(x)


class PadOrCut(Base):
    def forward(self, x):
        batch, length, _ = x.shape
        if length > 6:
            x = x[:, :7].reshape(batch, 7, WIDTH)[:, 1:]
        else:
            x = torch.cat([x, torch.zeros(batch, 6 - length, WIDTH)], 1)
        return self.first(x)


class Nested(Base):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([GatedChild(), nn.Sequential(Opaque(), Gate()), ShapeLoop()])
        self.second.linear.weight = self.first.linear.weight

    def forward(self, x):
        if x.max() > 4 and not x.size(0) < 2:
            for layer in self.layers:
                x = layer(x)
            return x
        return self.layers[0](self.layers[0](self.second(x)))[:, 0]


class Repeats(nn.Module):
    def forward(self, x, times, bounds=(0, 1), mask=None):
        low, high = bounds
        for _ in range(times):
            x = x + high if x.sum() < low else x - high
        return x if mask is None else x * mask


class CalledTwice(Base):
    def __init__(self):
        super().__init__()
        self.repeats = Repeats()

    def forward(self, x):
        return self.repeats(self.first(x), 2), self.repeats(x, times=3, bounds=(2, 0.5), mask=x > 0)


def halved(x):
    turns = 0
    while x.abs().max() > 1:
        x = x / 2
        turns += 1
    return x, turns


class FreeFunction(Base):
    def forward(self, x, *more, **options):
        y, turns = halved(x)
        return self.first(y) + turns


class EarlyExit(Base):
    def forward(self, x):
        for layer in (self.first, self.second, self.first):
            x = x + layer(x)
            if x.mean() > 2:
                break
            if x.mean() < -2:
                return -x
        return x * 3


class Converging(Base):
    def forward(self, x):
        for turn in range(100):
            x = x * 0.7
            if turn % 2:
                continue
            if x.abs().max() < 0.5:
                break
        return self.first(x) + turn


class Numbers(Base):
    def forward(self, x):
        kept = max(1, int(x.size(1) * 0.58))
        peak = x.abs().max().item()
        return self.first(x[:, :kept]) / (peak + 1) * len(x) / math.sqrt(x.size(1)) + float(x.min())


class Chunks(Base):
    def forward(self, x):
        parts = [self.first(part) * part.mean() for part in x.split(2, dim=1)]
        rows = [row * index for index, row in enumerate(x)]
        return torch.cat(parts, 1) + torch.stack(rows) + sum(parts[0].sum() * r for r in x)


class Lengths(Base):
    def forward(self, x):
        rows = []
        for index, length in enumerate((x[..., 0] > 0).sum(1).tolist()):
            rows.append(self.first(x[index, : length + 1]).mean(0))
        return torch.stack(rows)


class Experts(Base):
    def __init__(self):
        super().__init__()
        self.experts = nn.ModuleList([self.first, self.second, nn.ReLU(), Gate()])

    def forward(self, x):
        return self.experts[x.mean((0, 1)).argmax().item()](x)


class Routed(Base):
    def forward(self, x):
        y = torch.zeros_like(x)
        for sign, expert in ((1, self.first), (-1, self.second)):
            chosen = x[..., 0] * sign > 3
            if chosen.any():
                y[chosen] += expert(x[chosen]) * x[chosen].max()
        return y


class ChosenFunction(Base):
    def forward(self, x):
        if x.sum() > 0:
            layer, bias = self.first, None
        else:
            layer, bias = functional.relu, x.mean()
        return layer(x) if bias is None else layer(x) + bias


class InPlace(Base):
    def forward(self, x):
        y, extras = self.first(x), {}
        shared = extras
        with torch.no_grad():
            if y.shape[:2] != (2, 3) or 0 < x.mean() < 50:
                y += 1
                extras["bias"] = y.mean()
            else:
                extras["bias"] = y.max()
        return y + shared["bias"]


class Inherited(GatedChild):
    def __init__(self):
        super().__init__()
        self.flip = lambda x: x if x.sum() > 0 else -x

    def forward(self, x):
        return super().forward(x) if self.__is_large(x) else self.flip(x)

    def __is_large(self, x):
        return bool(x.abs().mean() > 2)


class Checked(Base):
    def forward(self, x):
        assert x.size(-1) == WIDTH
        if torch.isnan(x).any():
            raise ValueError("NaN")
        if x.size(1) > 100:
            print("That is long:", len(x))
        a, b = self.first(x).chunk(2, -1)
        return a * b / math.sqrt(x.size(-1))


class Unreachable(Base):
    def forward(self, x):
        if x.abs().sum() >= 0:  # unreachable
            return self.first(x)
        return self.second(x)


class ThroughNumpy(Base):
    def forward(self, x):
        return self.first(torch.from_numpy(x.numpy().cumsum(1)))  # numpy


class ChangingRank(Base):
    def forward(self, x):
        if x.sum() > 0:  # rank
            return x.sum(1)
        return x


class Remembering(Base):
    factor = 1

    def forward(self, x):
        if x.sum() > 0:  # remembering
            self.factor = 2
        else:
            self.factor = 3
        return x * self.factor


class ListOfNumbers(Base):
    def forward(self, x):
        return x * torch.tensor([x.sum(), x.mean(), 1, 2])


class VaryingResults(Base):
    def forward(self, x):
        return [row * 2 for row in x]  # results


class Scaled(Base):
    def forward(self, x):
        return functional.scaled_dot_product_attention(x, x, x, scale=1 / x.size(1))  # scale


class FirstStep(Base):
    def forward(self, x):
        outputs = torch.zeros(x.shape)
        for step in range(x.size(1) - 1, -1, -1):
            if step == x.size(1) - 1:
                self.state = hidden = x[:, step]
            else:
                self.state = hidden = self.first(hidden) + self.state
            outputs[:, step] = hidden
        return outputs


class GrowingCache(Base):
    def __init__(self):
        super().__init__()
        self.length = 4
        self.register_buffer("table", torch.arange(4.0).cos())

    def forward(self, x):
        if x.size(1) > self.length:
            self.length = x.size(1)
            self.table = torch.arange(self.length).float().cos()
        return self.first(x) * self.table[: x.size(1), None]


class Summary(nn.Module):
    def forward(self, x):
        if x.sum() > 0:
            return x.sum(1)
        return x


class ScriptableChild(Base):
    def __init__(self):
        super().__init__()
        self.summary = Summary()

    def forward(self, x):
        return self.first(self.summary(x))


class FixedAxis(Base):
    def forward(self, x):
        if x.size(-1) == 3:
            x = x.sum(-1)
        return self.first(x)


class WithArguments(Base):
    def forward(self, x, factor, extra, mask=None):
        y = self.first(x) * factor if extra["bias"].sum() > 0 else x
        return {"y": y + extra["bias"], "both": (x, y), "nothing": mask}


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        layer = nn.TransformerEncoderLayer(WIDTH, 2, 8, batch_first=True)
        self.encoder, self.lstm = nn.TransformerEncoder(layer, 2), nn.LSTM(WIDTH, WIDTH)
        self.attention = nn.MultiheadAttention(WIDTH, 2)

    def forward(self, x, padding):
        y = self.encoder(x, src_key_padding_mask=padding)
        return self.attention(y, y, self.lstm(y)[0])[0]


class Exportable(Base):
    def forward(self, x):
        batch, length, _ = x.shape
        y = torch.cond(x.mean() > 3, lambda x: self.first(x), lambda x: x * x.size(1), (x,))
        start = torch.tensor(0), y
        turns, y = torch.while_loop(lambda _, y: y.max() > 1, lambda n, y: (n + 1, y / 2), start)
        steps = torch.arange(length)[:, None] / length
        return {"y": (y + steps).reshape(batch * length, WIDTH) + turns}


class Scriptable(nn.Module):
    def forward(self, x):
        if x.mean() > 3:
            x = x * 2
        if x.abs().sum() < 0:  # scripted
            x = x + 1
        return x


class Strided(Base):
    def forward(self, x):
        y = torch.zeros_like(x)
        for start in range(0, x.size(1), 3):
            y[:, start : start + 3] = self.first(x[:, start : start + 3]) + (start - 4) // 3
        return y


class AddingInPlace(Base):
    def forward(self, x):
        y = self.first(x)
        for step in range(x.size(1)):
            if x[:, step].mean() > 3:
                y[:, step] += x[:, step]
        return y


class StaleView(Base):
    def forward(self, x):
        y = self.first(x)
        row = y[:, 0]
        if x.mean() > 3:  # stale
            y += 1
        return row


class WritingThroughView(Base):
    def forward(self, x):
        y = self.first(x)
        if x.mean() > 3:  # view
            y.view(-1, WIDTH)[0] = 2
        return y


class GatedAttention(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.TransformerEncoderLayer(WIDTH, 2, 8, batch_first=True)

    def forward(self, x):
        x = self.layer(x / 4) + x
        return self.layer(x) if x.mean() > 3 else x


class PlainAttention(GatedAttention):
    def forward(self, x):
        return self.layer(x / 4)


class Rare(Base):
    def forward(self, x):
        if x.sum() == x.size(1) * 1234.5:  # rare
            return self.second(x)
        return self.first(x)


class RareInScript(nn.Module):
    def forward(self, x):
        if x.sum() == 1234.5 * x.size(0) * x.size(1) * 7:
            return x * 2
        return x + 1


class WithoutNan(Base):
    def forward(self, x):
        return self.first(x.nan_to_num() if x.isnan().any() else x)


class Blocks(Base):
    def forward(self, x):
        padded = functional.pad(x, (0, 0, 0, -x.size(1) % 16))
        return self.first(padded) / math.sqrt(padded.size(1))  # blocks


class Doubles(Base):
    def forward(self, x):
        share = 0.58 if x.mean() > 3 else 0.29
        kept = x.size(1) * share
        small = (x.max().item() + 1e9) - 1e9
        return self.first(x[:, : max(1, int(kept))]) * small + math.exp(x.min().item() + 90) * 1e-45


class Halving(Base):
    def forward(self, x):
        state = None
        while x.abs().max() > 1e-3:  # halving
            state = x if state is None else state + x
            x = x / 8
        return x if state is None else state


class RarelySkipped(Base):
    def forward(self, x):
        state, turns = None, 0
        while x.sum() != 1234.5 and turns < 3:
            state = x if state is None else state + x
            x, turns = x / 8, turns + 1
        return x if state is None else state


class Endless(nn.Module):
    def forward(self, x):
        if x.sum() == 1234.5 * x.size(0) * x.size(1) * 7:
            x = -x
        while x.abs().max() < 100:
            x = x * 8
        return x
