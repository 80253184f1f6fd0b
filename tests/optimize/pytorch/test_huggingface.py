"""`hf:FOLDER`, on tiny models with random weights."""

import json
import string
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import numpy as np
import pytest

from tensortune.core.errors import UsageError
from tensortune.graph.inputs import InputOptions, parse_specifications

pytestmark = pytest.mark.framework
SMALL = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
LETTERS = string.ascii_lowercase
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS, *(f"##{each}" for each in LETTERS)]
TEXT = {**SMALL, "vocab_size": len(WORDS)}


@pytest.fixture
def hf():
    import transformers

    return transformers


@pytest.fixture
def save(tmp_path):
    def save(*parts):
        for part in parts:
            part.save_pretrained(tmp_path)
        return Path(f"hf:{tmp_path}")

    return save


@pytest.fixture
def tokenizer(hf):
    return hf.BertTokenizer(vocab={word: index for index, word in enumerate(WORDS)})


def described(path, *flags, **sample):
    from tensortune.optimize.pytorch.signature import describe

    return describe(path, InputOptions(specifications=parse_specifications(flags)), sample, None)


def shapes(slots):
    return {name: slot.shape for name, slot in slots.items()}


def test_an_encoder_takes_its_tokenizers_inputs(hf, save, tokenizer):
    import torch

    from tensortune.optimize.pytorch.loader import open_source

    model = hf.BertModel(hf.BertConfig(**TEXT)).eval().half()
    artifact = described(save(model, tokenizer))
    names = "input_ids", "attention_mask", "token_type_ids"
    assert shapes(artifact.inputs) == dict.fromkeys(names, ("batch", "sequence"))
    assert artifact.outputs == ("last_hidden_state", "pooler_output")
    assert artifact.results["pooler_output"].dtype == "float32"
    assert [hint.range for hint in artifact.hints.values()] == [(0, len(WORDS) - 1), (0, 1), (0, 1)]
    assert artifact.has_real_examples and not artifact.remarks
    assert [each["input_ids"].shape for each in artifact.examples] == [(8, 64)] * 6
    assert all(0 < each["attention_mask"].mean() < 1 for each in artifact.examples)

    source = open_source(artifact)
    assert source.module.config._attn_implementation == "sdpa"
    tensors = source.tensors(artifact.examples[0])
    torch.testing.assert_close(source.call(tensors)[0], model.float()(**tensors)[0])


def test_a_cross_encoder_gets_pairs_of_the_length_that_it_takes(hf, save, tokenizer):
    config = hf.BertConfig(**TEXT, num_labels=1, max_position_embeddings=40)
    path = save(hf.BertForSequenceClassification(config), tokenizer)
    artifact = described(path)
    assert shapes(artifact.results) == {"logits": ("batch", 1)}
    assert artifact.axes["sequence"][0] == max(artifact.axes["sequence"]) == 40
    assert artifact.examples[0]["token_type_ids"].any(axis=1).all()

    fixed = described(path, "input_ids:batch,12")
    assert set(shapes(fixed.inputs).values()) == {("batch", 12)}
    assert (len(fixed.examples), fixed.axes) == (6, {})
    own = described(path, input_ids=np.ones((3, 10), np.int32))
    assert (list(own.inputs), own.axes["sequence"][0]) == (["input_ids"], 10)
    with pytest.raises(UsageError, match="Did you mean input_ids"):
        described(path, "input_id:batch,12")


@pytest.mark.parametrize(
    ("head", "batch"), [("GPT2LMHeadModel", "batch"), ("GPT2ForSequenceClassification", 1)]
)
def test_a_decoder_needs_no_pad_token_and_gives_no_cache(hf, save, tokenizer, head, batch):
    tokenizer.pad_token, tokenizer.eos_token = None, "[SEP]"
    config = hf.GPT2Config(vocab_size=len(WORDS), n_embd=8, n_layer=1, n_head=2)
    artifact = described(save(getattr(hf, head)(config), tokenizer))
    assert artifact.inputs["input_ids"].shape == (batch, "sequence")
    assert artifact.outputs == ("logits",)
    assert "use_cache=False" in artifact.remarks[0]


def test_an_encoder_decoder_runs_from_its_configuration_alone(hf, save):
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    config = hf.T5Config(vocab_size=20, decoder_start_token_id=3, **sizes)
    artifact = described(save(hf.T5ForConditionalGeneration(config)))
    assert artifact.results["logits"].shape == ("batch", "decoder_sequence", 20)
    assert artifact.inputs["input_ids"].shape == ("batch", "sequence")
    assert (artifact.examples[0]["decoder_input_ids"][:, 0] == 3).all()
    assert not artifact.has_real_examples and "no tokenizer" in artifact.remarks[-1]


def test_the_processor_fixes_a_pictures_size(hf, save):
    config = hf.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1])
    path = save(hf.ResNetForImageClassification(config))
    assert shapes(described(path).inputs) == {"pixel_values": ("batch", 3, "height", "width")}
    save(hf.ViTImageProcessorPil(size={"height": 32, "width": 32}))
    artifact = described(path)
    assert shapes(artifact.inputs) == {"pixel_values": ("batch", 3, 32, 32)}
    assert not artifact.has_real_examples and abs(artifact.examples[0]["pixel_values"]).max() <= 1
    assert described(path, "pixel_values:batch,3,h,48").axes["h"][0] == 32


def test_a_grey_picture_keeps_its_one_channel(hf, save):
    config = hf.ResNetConfig(num_channels=1, embedding_size=4, hidden_sizes=[8], depths=[1])
    processor = hf.ViTImageProcessorPil(size=32, image_mean=[0.5], image_std=[0.5])
    artifact = described(save(hf.ResNetForImageClassification(config), processor))
    assert shapes(artifact.inputs) == {"pixel_values": ("batch", 1, 32, 32)}


@pytest.mark.parametrize("channels", [1, 3])
def test_timms_processor_takes_no_layout(monkeypatch, channels):
    import torch
    from transformers.image_transforms import to_pil_image

    from tensortune.optimize.pytorch import huggingface_inputs

    def processor(images, return_tensors):
        """Stands in for timm's, which needs torchvision."""
        rows = np.stack([np.atleast_3d(to_pil_image(each).resize((16, 16))) for each in images])
        return {"pixel_values": torch.tensor(rows).permute(0, 3, 1, 2) / 255}

    monkeypatch.setattr(huggingface_inputs, "_helper", lambda path, kind: (processor, ""))
    config = SimpleNamespace(pretrained_cfg={"input_size": [channels, 16, 16]})
    part = huggingface_inputs._pictures(Path("hf:timm/any"), config)
    assert (part.arrays["pixel_values"].shape, part.axes) == ((8, channels, 16, 16), {})


@pytest.mark.parametrize(
    ("classes", "name"), [(1000, "TimmWrapperForImageClassification"), (0, "AutoModel")]
)
def test_a_timm_model_keeps_its_classifier(classes, name):
    from tensortune.optimize.pytorch.huggingface import _class_name

    config = SimpleNamespace(model_type="timm_wrapper", num_labels=classes, architectures=None)
    assert _class_name(config) == name


@pytest.mark.parametrize("name", ["org/name", "C:/models/bert"])
def test_a_name_keeps_its_slash_on_windows(name):
    from tensortune.optimize.pytorch.huggingface import name_of

    assert name_of(PureWindowsPath(f"hf:{name}")) == name


def test_sound_keeps_its_length_free(hf, save):
    layers = {"conv_dim": [4], "conv_kernel": [400], "conv_stride": [400]}
    config = hf.Wav2Vec2Config(**TEXT, **layers, num_conv_pos_embedding_groups=2)
    artifact = described(save(hf.Wav2Vec2ForCTC(config), hf.Wav2Vec2FeatureExtractor()))
    assert shapes(artifact.inputs) == {"input_values": ("batch", "length")}
    assert shapes(artifact.results) == {"logits": ("batch", None, len(WORDS))}


@pytest.mark.parametrize("kind", ["own", "bert"])
def test_code_that_comes_with_a_model_is_not_run(tmp_path, kind):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.OwnModel"}
    config = {"model_type": kind, "architectures": ["OwnModel"], "auto_map": classes}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(UsageError, match="needs code of its own"):
        described(Path(f"hf:{tmp_path}"))
    assert not (tmp_path / "ran").exists()


def test_weights_that_hold_other_objects_are_refused(hf, save, tmp_path):
    import torch

    path = save(hf.BertConfig(**TEXT))
    torch.save({"weight": tmp_path}, tmp_path / "pytorch_model.bin")
    with pytest.raises(UsageError, match="pickle that could run any code"):
        described(path)


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="is not a folder"):
        described(Path(f"hf:{tmp_path}/absent"))
    with pytest.raises(UsageError, match=r"has no config\.json"):
        described(Path(f"hf:{tmp_path}"))
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(UsageError, match=r"\.\[huggingface\]"):
        described(Path(f"hf:{tmp_path}"))
