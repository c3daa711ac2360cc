"""Tiny random networks from Hugging Face and timm, beside what those libraries compute themselves."""

import copy

import pytest
import timm
import torch
import transformers as hf
from torch import nn

from uqbook.lab import Dropout, Ensemble, Laplace

MASK = (torch.arange(6) < torch.tensor([6, 2, 4, 3])[:, None]).long()
TEXT = {"input_ids": torch.arange(3, 27).view(4, 6) * MASK, "attention_mask": MASK}
IMAGES = torch.randn(4, 3, 32, 32, generator=torch.Generator().manual_seed(0))
SIZES = {"vocab_size": 30, "hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "pad_token_id": 0}
SIZES |= {"num_labels": 3, "intermediate_size": 8, "initializer_range": 0.5, "bos_token_id": 1, "eos_token_id": 2}
T5 = {"d_kv": 4, "d_ff": 8, "decoder_start_token_id": 0}


def images(name, **options):
    return timm.create_model(name, num_classes=3, drop_rate=0.2, **options), {"x": IMAGES}


MODELS = {
    "bert": lambda: (hf.BertForSequenceClassification(hf.BertConfig(**SIZES)), TEXT),
    "bert for tokens": lambda: (hf.BertForTokenClassification(hf.BertConfig(**SIZES)), TEXT),
    "distilbert": lambda: (hf.DistilBertForSequenceClassification(hf.DistilBertConfig(**SIZES, hidden_dim=8)), TEXT),
    "gpt-2 classifier": lambda: (hf.GPT2ForSequenceClassification(hf.GPT2Config(**SIZES)), TEXT),
    "gpt-2": lambda: (hf.GPT2LMHeadModel(hf.GPT2Config(**SIZES)), TEXT),
    "t5": lambda: (hf.T5ForConditionalGeneration(hf.T5Config(**SIZES, **T5)), TEXT | {"labels": TEXT["input_ids"]}),
    "vit": lambda: (
        hf.ViTForImageClassification(hf.ViTConfig(**SIZES, image_size=32, attention_probs_dropout_prob=0.2)),
        {"pixel_values": IMAGES},
    ),
    "resnet": lambda: images("test_resnet", drop_path_rate=0.3, zero_init_last=False),
    "efficientnet": lambda: images("test_efficientnet"),
    "convnext": lambda: images("test_convnext", drop_path_rate=0.3, ls_init_value=1.0),
}


def own_logits(model, inputs):
    with torch.no_grad():
        output = model(**inputs)
    return getattr(output, "logits", output)


@pytest.mark.parametrize("name", MODELS)
def test_dropout_draws_what_the_model_draws_in_training(name, monkeypatch):
    model, inputs = MODELS[name]()
    monkeypatch.setattr("uqbook.posteriors.dropout.batch_seed", lambda *_: 5)
    logits = Dropout(model, 2, masks="per-input").logits(hf.BatchEncoding(inputs), class_axis=-1)
    torch.testing.assert_close(logits[..., 0, :], own_logits(model.eval(), inputs))
    for layer in model.train().modules():
        layer.training = not isinstance(layer, nn.BatchNorm2d)
    torch.manual_seed(5)
    torch.testing.assert_close(logits[..., 1, :], own_logits(model, inputs))


@pytest.mark.parametrize("name", MODELS)
def test_a_laplace_sample_is_the_model_with_the_drawn_weights(name):
    model, inputs = MODELS[name]()
    expected = own_logits(model.eval(), inputs)
    fitted = Laplace(model, [{"labels": expected.argmax(-1)} | inputs], samples=2)
    logits = fitted.logits(inputs, batch_size=3, class_axis=-1)
    torch.testing.assert_close(logits[..., 0, :], expected)
    head = [layer for layer in model.modules() if isinstance(layer, nn.Linear)][-1]
    head.weight = copy.deepcopy(head.weight)  # A language model's is tied to its embedding.
    nn.utils.vector_to_parameters(fitted.draws[0], head.parameters())
    torch.testing.assert_close(logits[..., 1, :], own_logits(model, inputs), atol=1e-4, rtol=1e-4)


def test_timms_drop_rate_can_be_shared_but_attention_and_stochastic_depth_cannot():
    posterior = Dropout(images("test_resnet")[0], 3)
    logits = posterior.logits(IMAGES)
    assert len(logits[0].unique(dim=0)) == 3
    torch.testing.assert_close(posterior.logits(IMAGES, batch_size=1), logits)
    for name in ["bert", "gpt-2", "convnext"]:
        model, inputs = MODELS[name]()
        with pytest.raises(ValueError, match='masks="per-input"'):
            Dropout(model).logits(inputs)


@pytest.mark.parametrize(("name", "more"), [("gpt-2", {}), ("t5", {}), ("t5", {"decoder_input_ids": 1 + MASK})])
def test_a_tokens_measures_are_those_of_its_text_alone(name, more):
    members = [MODELS[name]()[0].eval() for _ in range(2)]
    labels = TEXT["input_ids"].masked_fill(MASK == 0, -100)
    batch = TEXT | {"labels": labels} | more
    short = {key: value[1:, :4] for key, value in batch.items()}
    found = Ensemble(members).measures([batch, short], "mutual_information", class_axis=-1)["mutual_information"]
    assert torch.equal(found.isnan(), torch.cat([MASK, MASK[1:]]) == 0)
    alone = {key: value[1:2, :2] for key, value in batch.items()}
    p = torch.cat([own_logits(member, alone) for member in members]).double().softmax(-1)
    expected = (p * (p / p.mean(0)).log()).sum(-1).mean(0)
    torch.testing.assert_close(found[[1, 4], :2], expected.expand(2, 2), atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"input_ids": TEXT["input_ids"], "mask": MASK}, "would ignore 'mask'"),
        (TEXT["input_ids"], "padding token 0"),
        ([(TEXT["input_ids"], torch.tensor([0, 1, 2, 0]))], "padding token 0"),
        (TEXT | {"attention_mask": MASK.numpy()}, "must be tensors"),
        ([{key: value[0] for key, value in TEXT.items()}], "one text"),
    ],
)
def test_a_text_never_loses_its_mask(inputs, message):
    with pytest.raises(ValueError, match=message):
        Ensemble([MODELS["bert"]()[0]]).logits(inputs)


def test_a_multi_label_model_gets_no_softmax():
    model = MODELS["bert"]()[0]
    model.config.problem_type = "multi_label_classification"
    with pytest.raises(ValueError, match="made for multi label"):
        Ensemble([model]).measures(TEXT)
    with pytest.warns(UserWarning, match="is multi-label"):
        Ensemble([model]).logits(TEXT)
    with pytest.raises(ValueError, match="are multi-label"):
        Laplace(model, [TEXT | {"labels": torch.eye(3)[[0, 1, 2, 0]]}])
