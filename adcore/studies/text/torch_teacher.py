"""A pretrained encoder with a linear head, fine-tuned on a task."""

import copy
import functools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tqdm import tqdm

from adcore import neural
from adcore.errors import InputError
from adcore.studies.text.tasks import BATCH, Task, calibrate
from adcore.studies.text.vocabulary import MOST_TOKENS, Vocabulary

SCORE_RATE, CLASS_RATE = 1e-2, 1e-3  # the head's; a quick one grows too sure of its classes
MOST_RATE = 1e-3
FEWEST_STEPS, MOST_EPOCHS, MANY_STEPS = 60, 5, 1500
TEXTS_AT_ONCE = 8192


class Teacher(torch.nn.Module):
    """The head reads the mean of the last layer. Dropout stays off, as it is slow on a CPU."""

    def __init__(self, source: str, baseline: np.ndarray) -> None:
        super().__init__()
        self.name = Path(source).name or source
        self.tokenizer, self.encoder = _load(source)
        _freeze_lower_third(self.encoder)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, len(baseline))
        torch.nn.init.zeros_(self.head.weight)
        self.head.bias.data = torch.tensor(baseline, dtype=torch.float32)
        positions = getattr(self.encoder.config, "max_position_embeddings", math.inf)
        self.most_tokens = int(min(MOST_TOKENS, positions - 2))
        self.size = len(self.tokenizer)
        self.epochs = 0
        self.to(neural.device()).eval()

    @property
    def megabytes(self) -> float:
        return sum(weights.nbytes for weights in self.parameters()) / 1e6

    @functools.cached_property  # the token vectors are frozen
    def vocabulary(self) -> Vocabulary:
        vectors = self.encoder.get_input_embeddings().weight.detach().cpu().numpy()
        return Vocabulary.of(self.tokenizer.backend_tokenizer, vectors)

    def tokenise(self, texts: Sequence[str] | np.ndarray) -> list[list[int]]:
        return self.tokenizer(list(texts), truncation=True, max_length=self.most_tokens).input_ids

    def forward(self, ids: Sequence[Sequence[int]]) -> torch.Tensor:
        """Texts of like length pass together, so that little work goes into padding."""
        device, lengths = (
            self.head.weight.device,
            np.array([len(row) for row in ids]).clip(1, self.most_tokens),
        )
        room = 16_384 if device.type != "cpu" else 256 if torch.is_grad_enabled() else 1024
        order, means, start = np.argsort(-lengths, kind="stable"), [], 0
        while start < len(order):
            width = int(lengths[order[start]])
            rows = order[start : start + room // width]
            start += len(rows)
            filler = [self.tokenizer.pad_token_id or 0] * width
            padded = torch.tensor([[*ids[row], *filler][:width] for row in rows], device=device)
            mask = torch.tensor(np.arange(width) < lengths[rows, None], device=device).long()
            states = self.encoder(input_ids=padded, attention_mask=mask).last_hidden_state
            means.append((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
        return self.head(torch.cat(means)[np.argsort(order)])

    @torch.inference_mode()
    def read(self, ids: Sequence[Sequence[int]]) -> np.ndarray:
        return self(ids).cpu().double().numpy()

    def outputs(self, texts: np.ndarray) -> np.ndarray:
        starts = tqdm(range(0, len(texts), TEXTS_AT_ONCE), self.name, leave=False, disable=None)
        return np.concatenate([self.read(self.tokenise(texts[i:][:TEXTS_AT_ONCE])) for i in starts])

    def learn(self, training: Task, validation: Task | None, epochs: int | None, seed: int) -> None:
        """Fine-tune, and keep the epoch that does best on validation, or else the last."""
        if epochs is None:
            steps = math.ceil(len(training.texts) / BATCH)
            epochs = (
                1 if steps > MANY_STEPS else min(max(2, -(-FEWEST_STEPS // steps)), MOST_EPOCHS)
            )
        best, kept = math.inf, None
        for epoch in self._train(training, epochs, 1.0, seed):
            loss = (
                calibrate(validation, self.outputs(validation.texts))[1] if validation else -epoch
            )
            if loss < best:
                best, kept, self.epochs = loss, copy.deepcopy(self.state_dict()), epoch
        if kept is not None:
            self.load_state_dict(kept)

    def catch_up(self, held_back: Task, seed: int) -> None:
        """Learn from the texts that were held back, gently enough not to forget the others."""
        for _ in self._train(held_back, min(self.epochs, 2), 0.5, seed):
            pass

    def _train(self, task: Task, epochs: int, pace: float, seed: int) -> Iterator[int]:
        rng = np.random.default_rng(seed)
        plan = [task.batches(rng) for _ in range(epochs)]
        steps = sum(map(len, plan))
        # Wider encoders want smaller steps: this is 1.5e-4 for MiniLM and 6e-5 for BERT.
        rate = min(1.5e-4 * (384 / self.head.in_features) ** 1.3, MOST_RATE)
        head_rate = SCORE_RATE if self.head.out_features == 1 else CLASS_RATE
        body = [weights for weights in self.encoder.parameters() if weights.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": body},
            {"params": self.head.parameters(), "lr": pace * head_rate},
        ]
        optimiser = torch.optim.AdamW(groups, lr=pace * rate, fused=True)
        schedule = transformers.get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
        for epoch, batches in enumerate(plan, start=1):
            for rows in tqdm(batches, f"{self.name}, epoch {epoch}", leave=False, disable=None):
                batch = task.take(rows)
                outputs = self(self.tokenise(batch.texts))
                gradient = batch.loss(outputs.detach().cpu().double().numpy())[1]
                outputs.backward(torch.tensor(gradient / BATCH, dtype=torch.float32).to(outputs))
                torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
            yield epoch


def _freeze_lower_third(encoder: Any) -> None:
    """The lower layers know the language already. Leaving them alone is quicker and steadier."""
    stacks = [part for part in encoder.modules() if isinstance(part, torch.nn.ModuleList)]
    layers = max(stacks, key=len, default=None)
    if layers:
        encoder.requires_grad_(False)
        layers[len(layers) // 3 :].requires_grad_(True)
    encoder.get_input_embeddings().requires_grad_(False)


@contextmanager
def _quiet() -> Iterator[None]:
    """Loading draws progress bars, and lists the pretraining heads that go unused."""
    logs = transformers.logging
    verbosity, bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    finally:
        logs.set_verbosity(verbosity)
        if bars:
            logs.enable_progress_bar()


def _load(source: str) -> tuple[Any, Any]:
    try:
        with _quiet(), neural.seeded(0):
            encoder, found = transformers.AutoModel.from_pretrained(
                source, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        if any("pooler" not in key for key in found["missing_keys"]):
            raise ValueError("some of its weights are missing")
        if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ValueError("it has no tokenizer.json or vocabulary")
    except Exception as error:  # the hub, the network and each file format have their own kinds
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise InputError(
            f"The teacher {source!r} could not be loaded ({cause}). Check its name. To work "
            "without a connection, run `hf download NAME --local-dir FOLDER` on a machine that "
            "has one, copy the folder here, and give that local folder as teachers=FOLDER."
        ) from error
    return tokenizer, encoder.get_encoder() if encoder.config.is_encoder_decoder else encoder
