"""Pool-based active learning (Schweighofer et al., B.7), as a job that resumes where it was stopped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import torch
from torch.nn import functional as F

import uqbook
from uqbook.lab.datasets.images import Images
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.checkpoints import Checkpoint
from uqbook.lab.engine.jobs import Job, Workspace
from uqbook.lab.engine.seeds import seeded
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.costs import seconds_per_image
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.side_by_side import HIDDEN, SideBySide, small_cnn, stack, train
from uqbook.lab.studies.profiles import made

# TU, AU and EU of B2, B3, C2 and C3 are these six, since AU(B) is TU(B/C2) and EU(B2) is zero.
MEASURES = ("TU(B/C2)", "TU(B/C3)", "AU(C)", "EU(B3)", "EU(C2)", "EU(C3)")
STRATEGIES = (*MEASURES, "random")
CHUNK = 2000  # images whose logits are held at once


@dataclass(frozen=True)
class Budget:
    start_per_class: int
    step: int  # labels bought after each round but the last
    rounds: int
    candidates: int = 0  # a fresh random part of the pool is scored in each round; 0 is all of it

    def __post_init__(self) -> None:
        if min(self.start_per_class, self.step, self.rounds - 1) < 1 or self.candidates < 0:
            raise ValueError(f"{self} needs at least one label a class, one label a step and two rounds.")


@dataclass(frozen=True)
class Campaign(Job):
    """Every strategy's way from the same first labels. All share their initial weights, batch order and candidates.

    The result has a row for each of `STRATEGIES` in `accuracy` (a column a round, for the average model), `labelled`
    (indices into `images`, in the order of purchase), `wrong` (whether the model erred on each bought image) and `fit`
    (the last model's accuracy on its own labels). `labels` counts the labels in each round.
    """

    images: Images
    test: Images
    budget: Budget
    recipe: Recipe
    epoch_size: int  # the labelled set is repeated or cut to this many examples an epoch
    seed: int
    members: int = 1
    dropout: float = 0.0
    passes: int = 1  # through each member: one without dropout, the others with a mask each
    further_epochs: int = 0  # if not 0, later rounds train the same networks on, where the paper starts afresh

    def __post_init__(self) -> None:
        if self.recipe.optimiser == "muon" or self.recipe.shift or self.recipe.flip != "never":
            raise ValueError("Active learning trains with sgd or adam, and without shifts or flips.")
        if self.members * self.passes < 2 or (self.passes > 1 and not 0 < self.dropout < 1):
            raise ValueError("Active learning needs at least two members, or two samples with 0 < dropout < 1.")

    def compute(self, workspace: Workspace) -> Tensors:
        images, test = (_on(workspace, workspace.get(job)) for job in (self.images, self.test))
        order = torch.randperm(len(images["y"]), generator=torch.Generator().manual_seed(0)).to(workspace.device)
        cut = len(order) - round(len(order) * self.recipe.held_out)
        pool, held_out = order[:cut], (images["x"][order[cut:]], images["y"][order[cut:]])
        checkpoint = Checkpoint(workspace, self)
        state = checkpoint.state = _on(workspace, self._start(workspace, pool, images["y"]) | checkpoint.state)
        for round_ in checkpoint.steps(len(state["labels"]), self.budget.rounds):
            with seeded(workspace.device, self.seed, round_ + 1):
                networks = self._trained(workspace, state, images, held_out)
                masks = F.dropout(torch.ones(self.passes, 2, HIDDEN), self.dropout)
                masks[0] = 1
                accuracy = (self._predictions(networks, masks, test["x"]) == test["y"]).float().mean(1)
                _append(state, accuracy=accuracy[:, None], labels=pool.new_tensor(state["labelled"].shape[1:]))
                if round_ + 1 < self.budget.rounds:
                    bought, predicted = self._purchase(networks, masks, images["x"], pool, state["labelled"])
                    _append(state, labelled=bought, wrong=predicted != images["y"][bought])
                else:
                    state["fit"] = self._fit(networks, masks, images, state["labelled"])
            state |= {f"weights/{index}": weight.detach() for index, weight in enumerate(networks.weights)}
        return {name: value for name, value in state.items() if not name.startswith("weights/")}

    def seconds(self, workspace: Workspace) -> float:
        layout, later = self.images.layout(workspace), self.budget.rounds - 1
        epochs = self.recipe.epochs + later * len(STRATEGIES) * (self.further_epochs or self.recipe.epochs)
        scored = (self.budget.candidates or layout.images) + self.test.layout(workspace).images
        checked = epochs * layout.images * self.recipe.held_out * self.recipe.keep_best
        alike = Network("lenet")  # about the same size
        forward, both = (seconds_per_image(alike, layout, workspace.device, training) for training in (False, True))
        looked_at = checked + scored * self.budget.rounds * len(STRATEGIES)
        return self.members * (epochs * self.epoch_size * both + looked_at * forward)

    def describe(self) -> str:
        kind = "dropout" if self.dropout else "an ensemble"
        return f"active learning with {kind} on {self.images.describe()}, seed {self.seed}"

    def _start(self, workspace: Workspace, pool: torch.Tensor, y: torch.Tensor) -> Tensors:
        with seeded(workspace.device, self.seed):
            shuffled = pool[torch.randperm(len(pool))]
        classes, each = self.images.layout(workspace).classes, self.budget.start_per_class
        first = torch.cat([shuffled[y[shuffled] == label][:each] for label in range(classes)])
        total = classes * each + (self.budget.rounds - 1) * self.budget.step
        if len(first) < classes * each or total > len(pool):
            raise ValueError(f"The pool of {self.images.describe()} is too small for {each} a class, {total} in all.")
        if 0 < self.budget.candidates < total:
            raise ValueError(f"Some candidates may be labelled already, so there must be at least {total} of them.")
        none = torch.empty(len(STRATEGIES), 0)
        return {
            "labelled": first.repeat(len(STRATEGIES), 1),
            "accuracy": none,
            "wrong": none.bool(),
            "labels": none[0].long(),
        }

    def _trained(
        self, workspace: Workspace, state: Tensors, images: Tensors, held_out: tuple[torch.Tensor, torch.Tensor]
    ) -> SideBySide:
        """All members of the first strategy, then those of the second, and so on."""
        # In the first round all strategies have the same labels, so one set of members serves them all.
        first = not len(state["labels"])
        labelled, recipe = state["labelled"][: 1 if first else None], self.recipe
        if first or not self.further_epochs:
            layout = self.images.layout(workspace)
            weights = _repeated(stack([small_cnn(*layout[1:]) for _ in range(self.members)]), len(labelled))
        else:
            weights = [state[name] for name in sorted(state) if name.startswith("weights/")]
            recipe = replace(recipe, epochs=self.further_epochs)
        networks = SideBySide([weight.to(workspace.device) for weight in weights], self.dropout)
        positions = [_resampled(labelled.shape[1], recipe.epochs, self.epoch_size) for _ in range(self.members)]
        order = labelled[:, torch.stack(positions)].flatten(0, 1).permute(1, 2, 0)
        train(networks, recipe, images["x"], images["y"], order, held_out)
        if not all(weight.isfinite().all() for weight in networks.weights):
            raise ValueError(f"Training diverged in {self.describe()}: lower the rate.")
        return SideBySide(_repeated(list(networks.weights), len(STRATEGIES))) if first else networks

    def _logits(self, networks: SideBySide, masks: torch.Tensor, x: torch.Tensor) -> Iterator[torch.Tensor]:
        """Chunks of shape (strategies, inputs, samples, classes)."""
        for chunk in x.split(CHUNK):
            yield networks.logits(chunk, masks).unflatten(0, (-1, self.members)).transpose(1, 2).flatten(2, 3)

    def _predictions(self, networks: SideBySide, masks: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        return torch.cat([_vote(logits) for logits in self._logits(networks, masks, x)], dim=1)

    def _purchase(
        self, networks: SideBySide, masks: torch.Tensor, x: torch.Tensor, pool: torch.Tensor, labelled: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Each strategy's highest-scoring unlabelled candidates, and what its model took them for."""
        candidates = pool[torch.randperm(len(pool))[: self.budget.candidates or None]]
        parts = [(acquisition_scores(z), _vote(z)) for z in self._logits(networks, masks, x[candidates])]
        scores, predicted = (torch.cat(part, dim=1) for part in zip(*parts, strict=True))
        known = torch.stack([torch.isin(candidates, own) for own in labelled])
        best = scores.masked_fill(known, -torch.inf).topk(self.budget.step).indices
        return candidates[best], predicted.gather(1, best)

    def _fit(self, networks: SideBySide, masks: torch.Tensor, images: Tensors, labelled: torch.Tensor) -> torch.Tensor:
        shares = []
        for strategy, own in enumerate(labelled):
            members = SideBySide(weight.split(self.members)[strategy] for weight in networks.weights)
            shares.append((self._predictions(members, masks, images["x"][own]) == images["y"][own]).float().mean())
        return torch.stack(shares)


def acquisition_scores(logits: torch.Tensor) -> torch.Tensor:
    """(strategies, inputs) from (strategies, inputs, samples, classes): each strategy judges with its own networks."""
    scores = [uqbook.decompose(logits=own)[name] for name, own in zip(MEASURES, logits, strict=False)]
    return torch.stack([*scores, torch.rand_like(scores[0])])


class Setting(NamedTuple):
    """One campaign. The fields are columns of the recorded tables."""

    posterior: str
    dataset: str
    run: int


def campaigns(lab: Lab) -> dict[Setting, Campaign]:
    """The study as the profile sizes it."""
    sizes = lab.settings("active-learning")
    posteriors = {
        "ensemble": {"members": sizes["members"]},
        "dropout": {"dropout": sizes["dropout"]["rate"], "passes": sizes["dropout"]["samples"]},
    }
    if unknown := set(sizes["datasets"]) - set(sizes["budgets"]):
        raise ValueError(f"Active learning has no budget for {min(unknown)}: choose {' or '.join(sizes['budgets'])}.")

    def epoch_size(posterior: str, dataset: str) -> int:
        longer = sizes["dropout"]["longer_on"].get(dataset, 1) if posterior == "dropout" else 1
        return round(longer * sizes["epoch_size_on"].get(dataset, sizes["epoch_size"]))

    return {
        Setting(posterior, dataset, run): Campaign(
            lab.training_split(dataset, run),
            lab.split(dataset, "test", sizes["test_images"]),
            made(Budget, sizes["budgets"][dataset]),
            made(Recipe, sizes["recipe"]),
            epoch_size(posterior, dataset),
            lab.seed_of(run),
            further_epochs=sizes["further_epochs"],
            **posteriors[posterior],
        )
        for (_, dataset, run), posterior in product(lab.parts("active-learning"), posteriors)
    }


def _resampled(count: int, epochs: int, epoch_size: int) -> torch.Tensor:
    """(epochs, epoch_size) positions below `count`: shuffled passes over all of them, one after another."""
    passes = torch.rand(-(-epochs * epoch_size // count), count).argsort(1)
    return passes.flatten()[: epochs * epoch_size].view(epochs, epoch_size)


def _vote(logits: torch.Tensor) -> torch.Tensor:
    """The average model's class."""
    return logits.softmax(-1).mean(-2).argmax(-1)


def _repeated(weights: list[torch.Tensor], times: int) -> list[torch.Tensor]:
    return [torch.cat([weight] * times) for weight in weights]


def _append(state: Tensors, **columns: torch.Tensor) -> None:
    state |= {name: torch.cat([state[name], new], dim=-1) for name, new in columns.items()}


def _on(workspace: Workspace, tensors: Tensors) -> Tensors:
    return {name: value.to(workspace.device) for name, value in tensors.items()}
