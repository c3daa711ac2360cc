"""The three models that may make the prediction (Schweighofer et al., 5.2)."""

import torch


def predictions(logits: torch.Tensor, seed: int = 0) -> dict[str, torch.Tensor]:
    """The class that the single, the average and a sampled model predict; each input draws its own sample."""
    inputs, samples, _ = logits.shape
    drawn = torch.randint(samples, (inputs,), generator=torch.Generator().manual_seed(seed))
    return {
        "single": logits[:, 0].argmax(-1),
        "average": logits.softmax(-1).mean(1).argmax(-1),
        "sampled": logits[torch.arange(inputs), drawn].argmax(-1),
    }
