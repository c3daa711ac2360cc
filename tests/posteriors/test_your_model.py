"""The manual's own code, with each download replaced by a tiny random network of the same library."""

import re
from pathlib import Path

import numpy as np
import pytest
import timm
import tokenizers
import torch
import transformers as hf
from sklearn.datasets import load_iris
from torch.utils.data import TensorDataset
from torchvision.models import segmentation

import uqbook

PAGE = (Path(__file__).parents[2] / "book/manual/your-model.md").read_text(encoding="utf-8")
TEXT, IMAGES, PIXELS, FOREST, TOKENS = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
WORDS = ["[PAD]", "a", "good", "bad", "film", "plot"]
TEXTS = [" ".join(np.random.default_rng(seed).choice(WORDS[1:], 2 + seed % 5)) for seed in range(40)]
SIZES = {"vocab_size": 6, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "initializer_range": 0.5}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a block of code on the reader's data, and gives its variables."""
    monkeypatch.chdir(tmp_path)
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: place for place, word in enumerate(WORDS)}))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="[PAD]", model_max_length=16)
    monkeypatch.setattr(hf.AutoTokenizer, "from_pretrained", lambda name: tokenizer)

    def run(code, **data):
        exec(code, data)
        return data

    return run


def check_page(file, probs, labels):
    """The saved page states the accuracy of the average model."""
    accuracy = (np.asarray(probs).mean(-2).argmax(-1) == np.asarray(labels)).mean()
    assert f"{accuracy:.1%}" in Path(file).read_text(encoding="utf-8")


def test_a_text_classifier(run, monkeypatch):
    model = hf.DistilBertForSequenceClassification(hf.DistilBertConfig(**SIZES, hidden_dim=8)).eval()
    monkeypatch.setattr(hf.AutoModelForSequenceClassification, "from_pretrained", lambda name: model)
    labels = [int("good" in text) for text in TEXTS]
    found = run(TEXT, texts=TEXTS, labels=labels, other_texts=["plot " * n for n in range(1, 21)])
    alone = model(**found["tokenizer"](TEXTS[0], return_tensors="pt")).logits
    torch.testing.assert_close(found["logits"][:1, 0], alone)
    check_page("text.html", found["logits"].softmax(-1), labels)


def test_an_image_model(run, monkeypatch):
    model = timm.create_model("test_resnet", num_classes=3)
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained: model)
    train, test, other = (TensorDataset(torch.randn(41, 3, 16, 16), torch.randint(3, (41,))) for _ in range(3))
    found = run(IMAGES, train_set=train, test_set=test, other_set=other)
    torch.testing.assert_close(found["logits"][:, 0], model.eval()(test.tensors[0]))
    check_page("images.html", found["logits"].softmax(-1), test.tensors[1])


def test_a_segmentation_network(run, monkeypatch):
    images, masks = torch.randn(12, 3, 16, 12), torch.randint(3, (12, 16, 12))
    masks[:, 0] = 255
    backbone = torch.nn.ModuleDict({"out": torch.nn.Conv2d(3, 4, 4, 4)})
    backbone.forward = lambda x: {"out": backbone["out"](x)}
    model = segmentation.DeepLabV3(backbone, segmentation.deeplabv3.DeepLabHead(4, 3))
    monkeypatch.setattr(segmentation, "deeplabv3_mobilenet_v3_large", lambda weights: model)
    logits = run(PIXELS, images=images, masks=masks)["logits"]
    torch.testing.assert_close(logits[..., 0, :], model.eval()(images)["out"].movedim(1, -1))
    check_page("pixels.html", logits[:, 1:].softmax(-1), masks[:, 1:])


@pytest.mark.parametrize("names", [["virginica", "versicolor", "setosa"], [10, 2, 1]])
def test_a_forest(run, names):
    iris = load_iris(as_frame=True)
    x, y = iris.data.iloc[:, :2], np.array(names)[iris.target]
    found = run(FOREST, X_train=x[::2], y_train=y[::2], X_test=x[1::2], y_test=y[1::2])
    np.testing.assert_allclose(found["probs"].mean(1), found["forest"].predict_proba(x[1::2]))
    assert f"{found['forest'].score(x[1::2], y[1::2]):.1%}" in Path("forest.html").read_text(encoding="utf-8")
    with pytest.raises(ValueError, match=f"never saw the classes .*{names[2]}"):
        run(FOREST, X_train=x[:100], y_train=y[:100], X_test=x, y_test=y)


def test_a_language_model(run, monkeypatch):
    model = hf.GPT2LMHeadModel(hf.GPT2Config(**SIZES, bos_token_id=0, eos_token_id=0))
    monkeypatch.setattr(hf.AutoModelForCausalLM, "from_pretrained", lambda name: model)
    found = run(TOKENS, texts=TEXTS[:5])
    assert (found["information"] > 0).sum(1).tolist() == [2, 3, 4, 5, 6]
    logits = found["Dropout"](model, masks="per-input").logits(
        found["tokenizer"](TEXTS[0], return_tensors="pt"), class_axis=-1
    )
    torch.testing.assert_close(found["information"][:1, :2], uqbook.decompose(logits=logits)["EU(C2)"])
