"""Language models: character models that train in seconds, and pretrained ones from the Hugging Face hub.

Both are loaded as a module that takes token ids, (passages, tokens), and gives at each position the logits of the
token *at* that position, from the tokens before it.
"""

import functools
import string
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.nn import functional as F

from uqbook.lab.datasets.texts import Passages
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.hardware import has_bfloat16
from uqbook.lab.engine.jobs import Job, Workspace
from uqbook.lab.engine.seeds import seeded

ALPHABET = " " + string.ascii_lowercase + ".,?"  # Capitals are made small, and "?" stands for every other character.
CONTEXT, BATCH = 6, 256


def encode(text: str) -> torch.Tensor:
    return torch.tensor([ALPHABET.find(character.lower()) % len(ALPHABET) for character in text], dtype=torch.long)


def contexts(ids: torch.Tensor) -> torch.Tensor:
    """The characters before each position, with spaces before the first."""
    return F.pad(ids, (CONTEXT, 0)).unfold(-1, CONTEXT, 1)[..., :-1, :]


class CharacterModel(nn.Module):
    """One hidden layer that reads the last few characters."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Embedding(len(ALPHABET), 12), nn.Flatten(-2)),
            *(nn.Linear(12 * CONTEXT, width), nn.ReLU(), nn.Dropout(0.1), nn.Linear(width, len(ALPHABET))),
        )

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.layers(contexts(ids))


@dataclass(frozen=True)
class Characters(Job):
    """The weights of a character model, trained by Adam with a falling rate. It is too small to gain from a GPU."""

    text: Passages
    width: int
    steps: int
    seed: int

    def compute(self, workspace: Workspace) -> Tensors:
        y = encode(" ".join(self.text.texts))
        x = contexts(y)
        with seeded("cpu", self.seed):
            model = CharacterModel(self.width)
            optimiser = torch.optim.Adam(model.parameters())
            for step, rows in enumerate(torch.randint(len(y), (self.steps, BATCH))):
                optimiser.param_groups[0]["lr"] = 0.01 * (1 - step / self.steps)
                F.cross_entropy(model.layers(x[rows]), y[rows]).backward()
                optimiser.step()
                optimiser.zero_grad()
        return model.state_dict()

    def load(self, workspace: Workspace) -> nn.Module:
        with seeded("cpu", 0):
            model = CharacterModel(self.width)
        model.load_state_dict({name: value for name, value in workspace.get(self).items() if name != "seconds"})
        return model.to(workspace.device).eval().requires_grad_(False)

    def tokens(self, text: str) -> tuple[torch.Tensor, torch.Tensor]:
        """The ids, and where in the text each token ends."""
        return encode(text), torch.arange(1, len(text) + 1)

    def seconds(self, workspace: Workspace) -> float:
        return self.steps * (5e-4 + 5e-6 * self.width)

    def describe(self) -> str:
        return f"character model of width {self.width}, seed {self.seed}"


@dataclass(frozen=True)
class Pretrained:
    """A causal language model: a folder, or a name on the hub, perhaps followed by @ and a commit."""

    name: str

    def load(self, workspace: Workspace) -> nn.Module:
        return _shifted(self.name, workspace.device, has_bfloat16(torch.device(workspace.device)))

    def tokens(self, text: str) -> tuple[torch.Tensor, torch.Tensor]:
        found = _tokenizer(self.name)(text, add_special_tokens=False, return_offsets_mapping=True)
        return torch.tensor(found["input_ids"]), torch.tensor(found["offset_mapping"])[:, 1]


class _Shifted(nn.Module):
    """Such models predict the *next* token, so they get the token that starts a document, and all but the last."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.start = model, model.config.bos_token_id

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.model(F.pad(ids[:, :-1], (1, 0), value=self.start), use_cache=False).logits


class _Halved(nn.Module):
    """A linear layer whose product alone is in bfloat16, which is several times faster."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(weight.bfloat16().contiguous(), requires_grad=False), bias

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        product = F.linear(x.bfloat16(), self.weight).float()
        return product if self.bias is None else product.add_(self.bias)


@functools.lru_cache(maxsize=2)
def _shifted(name: str, device: str, halved: bool) -> nn.Module:
    model = _from_hub("AutoModelForCausalLM", name, dtype=torch.float32).requires_grad_(False)
    head = model.get_output_embeddings()
    for place, layer in list(model.named_modules()) if halved else []:
        if (kind := type(layer).__name__) in ("Linear", "Conv1D"):  # GPT-2's Conv1D is a Linear, transposed.
            weight = layer.weight if kind == "Linear" else layer.weight.T
            # GPT-2's logits lie near -100, where bfloat16 has steps of 0.5. Centring them leaves the softmax alone.
            model.set_submodule(place, _Halved(weight - weight.mean(0) if layer is head else weight, layer.bias))
    return _Shifted(model).to(device).eval()


@functools.lru_cache(maxsize=2)
def _tokenizer(name: str) -> Any:
    return _from_hub("AutoTokenizer", name)


def _from_hub(kind: str, name: str, **options: Any) -> Any:
    try:
        import transformers
    except ImportError as error:
        raise ValueError(f'{name} needs transformers: pip install "transformers>=5".') from error
    path, _, commit = name.partition("@")
    try:
        return getattr(transformers, kind).from_pretrained(path, revision=commit or None, **options)
    except OSError as error:
        raise ValueError(f"Cannot load {name}: check the network, or name a folder in your profile. {error}") from error
