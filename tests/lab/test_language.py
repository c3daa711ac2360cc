"""Language models and what they read. A tiny GPT-2 in a folder stands for those of the hub."""

import sys
from dataclasses import replace

import pytest
import torch

import uqbook
from uqbook.lab.datasets.texts import DOMAINS, Passages, packed
from uqbook.lab.engine.jobs import Workspace
from uqbook.lab.engine.planning import cost
from uqbook.lab.laboratory import Lab
from uqbook.lab.models import language
from uqbook.lab.models.language import CharacterModel, Pretrained, encode
from uqbook.lab.studies.language import Language, Reading
from uqbook.lab.studies.parts import jobs_of


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Two models, each with its folder. A token is a byte, and the logits lie near -100, as GPT-2's do."""
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    tokenizer = Tokenizer(models.BPE({c: i for i, c in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    found = []
    for seed in range(2):
        torch.manual_seed(seed)
        sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "bos_token_id": 256, "eos_token_id": 256}
        model, folder = GPT2LMHeadModel(GPT2Config(vocab_size=257, **sizes)).eval(), tmp_path_factory.mktemp("model")
        model.requires_grad_(False).lm_head.weight.normal_(0, 0.5)[:, 0] = -1
        model.transformer.ln_f.bias[0] = 100
        model.save_pretrained(folder)
        PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
        found.append((model, Pretrained(str(folder))))
    return found


@pytest.mark.parametrize(("halved", "tolerance"), [(False, 1e-4), (True, 0.05)])
def test_a_reading_agrees_with_the_models_called_by_hand(tiny, tmp_path, monkeypatch, halved, tolerance):
    monkeypatch.setattr(language, "has_bfloat16", lambda device: halved)
    (small, first), (large, second) = tiny
    job = Reading((first,), second, Passages("german", 1, 3), 60, 3, 0.5, seed=0)
    found = Workspace(tmp_path, tmp_path).get(job)
    ids = torch.stack([first.tokens(text)[0][:60] for text in job.passages.texts])
    start = torch.full((2, 1), 256)
    p, q = (model(torch.cat([start, ids], 1)).logits[:, :-1].flatten(0, 1).softmax(-1) for model in (small, large))
    assert found["document"].tolist() == [1] * 60 + [2] * 60
    torch.testing.assert_close(found["confidence"], p.amax(-1), atol=tolerance, rtol=0)
    assert (found["wrong"] == (p.argmax(-1) != ids.flatten())).float().mean() > 0.98
    for posterior in ("dropout", "noise"):
        measures = dict(zip(uqbook.MEASURES, found[posterior].T, strict=True))
        torch.testing.assert_close(measures["EU(A1)"], (p * (p / q).log()).sum(-1), atol=tolerance, rtol=tolerance / 5)
        assert measures["EU(C2)"].min() > 0 and measures["EU(C2)"].median() > 1e-3
    assert sum(value.numel() for value in found.values()) < 45 * len(p)  # no logits


def test_a_character_model_sees_only_what_came_before():
    torch.manual_seed(0)
    model = CharacterModel(8).eval()
    one, other = (model(encode(text)) for text in ("Call me Ishmael", "Call me_Ishmael"))
    assert (one != other).any(-1).nonzero().flatten().tolist() == list(range(8, 8 + language.CONTEXT))


def test_no_speech_is_both_trained_on_and_read():
    assert not packed()["train"].keys() & packed()["speeches"].keys()
    assert all(len(set(packed()[domain].values())) == 100 for domain in DOMAINS)
    with pytest.raises(ValueError, match="novel has 100 passages"):
        _ = Passages("novel", 95, 105).texts


def test_planning_needs_no_transformers_and_running_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    workspace, jobs = Workspace(tmp_path, tmp_path), Language(Lab("cpu")).readings()
    assert cost(jobs, workspace).missing == len(jobs) and jobs_of(jobs, "public-text", 0) == jobs
    with pytest.raises(ValueError, match=r"transformers>=5"):
        jobs[0].prepare(workspace)


def test_the_rehearsal_has_character_models_and_another_seed_is_another_run(tmp_path):
    lab = Lab("paper", seed=1, data=tmp_path)
    lab.profile = replace(lab.profile, miniatures=True)
    study = Language(lab)
    assert study.architecture == "characters" and study.readings()[0].small == study.members
    assert jobs_of(study.readings(), "public-text", 1000) == study.readings()
    assert not jobs_of(study.readings(), "public-text", 0)
