"""Small models of many kinds. Each says what its real input is like, which no verifier is told."""

import numpy as np
import torch
from torch import nn


def normal(random, mean, spread, *shape):
    return (np.asarray(mean) + np.asarray(spread) * random.normal(size=shape)).astype("f4")


def pictures(random, rows):
    tints = random.uniform(0, 255, (rows, 3, 1, 1))
    return (tints + random.normal(0, 60, (rows, 3, 8, 8))).clip(0, 255).astype("f4")


def texts(random, rows, length=12):
    mask = np.arange(length) < random.integers(2, length + 1, (rows, 1))
    return {"ids": random.integers(1, 200, (rows, length)) * mask, "mask": mask.astype("i8")}


class Pixels(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.register_buffer("mean", torch.tensor([123.7, 116.3, 103.5]).view(3, 1, 1))
        self.register_buffer("std", torch.tensor([58.4, 57.1, 57.4]).view(3, 1, 1))
        norm = nn.BatchNorm2d(8)
        norm.running_mean.normal_(0, 0.1), norm.running_var.uniform_(0.1, 0.3)
        first, last = nn.Conv2d(3, 8, 3, padding=1), nn.Conv2d(8, channels, 3, padding=1)
        self.layers = nn.Sequential(first, norm, nn.SiLU(), last)

    def forward(self, image):
        return self.layers((image - self.mean) / self.std)


class DenseDetector(nn.Module):
    """Boxes in pixels and scores near 0 share one output."""

    def __init__(self):
        super().__init__()
        self.trunk = Pixels(7)
        self.trunk.layers[-1].bias.data[4:] -= 6

    def forward(self, image):
        cells = self.trunk(image).flatten(2).transpose(1, 2).sigmoid()
        return torch.cat([cells[..., :4] * 640, cells[..., 4:]], -1)

    def real(self, random, rows):
        return {"image": pictures(random, rows)}


class FilteringDetector(DenseDetector):
    """It finds nothing in most pictures."""

    def forward(self, image):
        cells = super().forward(image).flatten(0, 1)
        scores, labels = cells[:, 4:].max(1)
        kept = scores > 0.005
        return cells[kept, :4], scores[kept], labels[kept]


class Segmenter(nn.Module):
    def __init__(self):
        super().__init__()
        self.trunk = Pixels(5)

    def forward(self, image):
        return self.trunk(image).argmax(1)

    real = DenseDetector.real


class ImageClassifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.trunk, self.head = Pixels(16), nn.Linear(16, 100)
        self.head.weight.data *= 30

    def forward(self, image):
        return self.head(self.trunk(image).relu().mean((2, 3))).softmax(-1)

    real = DenseDetector.real


class Table(nn.Module):
    MEAN, STD = [1013.0, 290.0, 2015.0, 3e-5, 52000.0, 0.5], [8, 12, 5, 1e-5, 20000, 0.2]

    def __init__(self, outputs):
        super().__init__()
        self.register_buffer("mean", torch.tensor(self.MEAN))
        self.register_buffer("std", torch.tensor(self.STD))
        self.layers = nn.Sequential(nn.Linear(6, 16), nn.ReLU(), nn.Linear(16, outputs))

    def standard(self, features):
        return (features - self.mean) / self.std

    def real(self, random, rows):
        return {"features": normal(random, self.MEAN, self.STD, rows, 6)}


class Regressor(Table):
    """Its three targets have units of their own."""

    def __init__(self):
        super().__init__(3)
        self.register_buffer("units", torch.tensor([2e5, 1, 1e-4]))

    def forward(self, features):
        return self.layers(self.standard(features).clamp(-2.5, 2.5)) * self.units


class Labeller(Table):
    def __init__(self):
        super().__init__(4)
        self.layers[-1].bias.data *= 0.1

    def forward(self, features):
        return self.layers(self.standard(features)).argmax(-1)


class Experts(Table):
    """A rule on a raw feature overrides two experts, of which a gate picks one."""

    def __init__(self):
        super().__init__(2)
        self.other, self.gate = nn.Linear(6, 2), nn.Linear(6, 1)

    def forward(self, features):
        x = self.standard(features)
        chosen = torch.where(self.gate(x) > 0.8, self.other(x), self.layers(x))
        return torch.where(features[:, 4:5] > 90000, chosen * 0.5, chosen)


class Recommender(nn.Module):
    def __init__(self):
        super().__init__()
        self.users, self.items = nn.Embedding(50, 8), nn.Embedding(300, 8)
        self.layers = nn.Sequential(nn.Linear(17, 16), nn.ReLU(), nn.Linear(16, 1))
        self.layers[-1].bias.data -= 5

    def forward(self, user, history, price):
        seen = (history != 0).unsqueeze(-1).float()
        taste = (self.items(history) * seen).sum(1) / seen.sum(1).clamp(min=1)
        cost = price.clamp(0, 500) / 100
        return self.layers(torch.cat([self.users(user), taste, cost], -1)).sigmoid()

    def real(self, random, rows):
        history = random.integers(1, 300, (rows, 5)) * (random.random((rows, 5)) < 0.6)
        price = random.lognormal(4.5, 1, (rows, 1)).astype("f4")
        return {"user": random.integers(50, size=rows), "history": history, "price": price}


class Bags(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.score = nn.EmbeddingBag(100, 8, mode="mean"), nn.Linear(8, 2)

    def forward(self, ids, offsets):
        return self.score(self.table(ids, offsets).tanh())

    def real(self, random, rows):
        counts = random.integers(2, 6, rows)
        return {"ids": random.integers(100, size=counts.sum()), "offsets": counts.cumsum() - counts}


class Retriever(nn.Module):
    def __init__(self):
        super().__init__()
        self.query = nn.Linear(8, 8)
        self.register_buffer("items", torch.randn(60, 8))

    def forward(self, user):
        return tuple((nn.functional.normalize(self.query(user)) @ self.items.T).topk(5))

    def real(self, random, rows):
        return {"user": normal(random, 0, 1, rows, 8)}


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.project = nn.Embedding(200, 16), nn.Linear(16, 48)
        self.norm, self.mix = nn.LayerNorm(16), nn.Linear(16, 16)

    def states(self, ids, is_hidden):
        x = self.embed(ids)
        queries, keys, values = self.project(x).chunk(3, -1)
        weights = (queries @ keys.transpose(1, 2) / 4).masked_fill(is_hidden, -1e9).softmax(-1)
        return self.norm(x + nn.functional.gelu(self.mix(weights @ values)))

    def real(self, random, rows):
        return texts(random, rows)


class Encoder(Attention):
    def forward(self, ids, mask):
        states, weights = self.states(ids, mask[:, None] == 0), mask[..., None].float()
        return states, (states * weights).sum(1) / weights.sum(1)


class Decoder(Attention):
    def forward(self, ids, mask):
        positions = torch.arange(ids.shape[1])
        is_hidden = (mask[:, None] == 0) | (positions > positions[:, None])
        return self.states(ids, is_hidden) @ self.embed.weight.T


class Sparse(Attention):
    """Most of its columns are 0 in most rows."""

    def forward(self, ids, mask):
        logits = self.states(ids, mask[:, None] == 0) @ self.embed.weight.T - 9
        return (logits.relu().log1p() * mask[..., None]).amax(1)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.head = nn.LSTM(3, 8, batch_first=True), nn.Linear(8, 2)

    def forward(self, steps, sizes):
        is_step = (torch.arange(steps.shape[1]) < sizes[:, None]).unsqueeze(-1)
        return self.head((self.lstm(steps)[0] * is_step).sum(1) / sizes[:, None])

    def real(self, random, rows):
        return {"steps": normal(random, 0, 1, rows, 9, 3), "sizes": random.integers(1, 10, rows)}


class Forecaster(nn.Module):
    """Its sensor drops readings, and reports a fault as -999."""

    def __init__(self):
        super().__init__()
        self.gru, self.head = nn.GRU(2, 8, batch_first=True), nn.Linear(8, 1)

    def forward(self, readings):
        mended = torch.where(readings.isnan(), 21.5, readings)
        mended = torch.where(mended == -999, 18.0, mended)
        return self.head(self.gru((mended - 20) / 4)[1][0]) * 4 + 20

    def real(self, random, rows):
        readings, luck = normal(random, 20, 4, rows, 10, 2), random.random((rows, 10, 2))
        readings[luck < 0.05], readings[luck > 0.98] = np.nan, -999
        return {"readings": readings}


KINDS = [DenseDetector, FilteringDetector, Segmenter, ImageClassifier, Regressor, Labeller, Experts]
KINDS += [Recommender, Bags, Retriever, Encoder, Decoder, Sparse, Recurrent, Forecaster]
MODELS = {kind.__name__: kind for kind in KINDS}


def built(name):
    """The example has the right form, but its floats are noise, as people's examples are."""
    torch.manual_seed(0)
    model = MODELS[name]().eval()
    real = model.real(np.random.default_rng(0), 3)
    example = {name: torch.tensor(array) for name, array in real.items()}
    return model, {
        n: torch.randn_like(t) if t.is_floating_point() else t for n, t in example.items()
    }
