"""Small modules with a trap each for an exporter. The functions are `optimize`'s MODEL."""

import torch
from torch import nn


class Awkward(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(4, 3))

    def forward(self, unused, x, mask):
        y = x @ self.weight * mask[..., None]
        return {"weight": y, "again": y, "copy": x, "mask": mask, "constant": torch.ones(2)}


def awkward():
    mask = torch.ones(2, 5)
    return Awkward(), {"unused": torch.randn(2, 7), "x": torch.randn(2, 5, 4), "mask": mask}


class Shadowing(nn.Module):
    def forward(self, x):
        return {"x": x + 1}


def shadowing():
    return Shadowing(), torch.randn(2, 4)


class Gate(nn.Module):
    def __init__(self):
        super().__init__()
        self.left, self.right = nn.Linear(16, 16), nn.Linear(16, 16)

    def forward(self, x):
        if x.sum() > 0:
            return self.left(x)
        return self.right(x).relu()


def gate():
    return Gate(), torch.rand(2, 16)


class Halving(nn.Module):
    def forward(self, x):
        for step in range(x.shape[1]):
            x = x / 2 + step
        return x


def halving():
    return Halving(), torch.randn(2, 5)


class Conditional(nn.Module):
    def forward(self, x):
        return torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,))


def conditional():
    return Conditional(), torch.rand(2, 4)


class Positives(nn.Module):
    def forward(self, x):
        return x[0, :3][x[0, :3] > -100]


def positives():
    return Positives(), torch.rand(2, 4)


def pooling():
    layers = nn.Conv2d(3, 4, 3), nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(16, 2)
    return nn.Sequential(*layers), torch.randn(2, 3, 10, 10)


def encoder():
    layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
    return layer, {"src": torch.randn(2, 5, 16)}


def convnet():
    layers = [nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.Conv2d(16, 16, 3), nn.ReLU()]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, 5)]
    return nn.Sequential(*layers, *head), torch.randn(2, 3, 12, 12)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(16, 16, batch_first=True)

    def forward(self, x):
        return self.lstm(x)[0]


def recurrent():
    return Recurrent(), torch.randn(2, 5, 16)


def vit():
    import transformers

    sizes = {"hidden_size": 32, "num_attention_heads": 4, "intermediate_size": 64}
    config = transformers.ViTConfig(
        **sizes,
        num_hidden_layers=2,
        image_size=8,
        patch_size=4,
        initializer_range=0.2,
        attn_implementation="eager",
    )
    return transformers.ViTModel(config), {"pixel_values": torch.randn(2, 3, 8, 8)}


def bert():
    import transformers

    config = transformers.BertConfig(
        vocab_size=50,
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=4,
        intermediate_size=64,
        max_position_embeddings=64,
        initializer_range=0.2,
        attn_implementation="eager",
    )
    ids, mask = torch.randint(50, (2, 9)), torch.ones(2, 9, dtype=torch.long)
    mask[1, 6:] = 0
    return transformers.BertModel(config), {"input_ids": ids, "attention_mask": mask}
