"""Upworthy headlines scored in a CPU second on one thread, tokenisation included.

It times the scorer that benchmarks.text.upworthy saved, so run that first.
"""

import os
import statistics
import sys
import time

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from adcore.studies import text
from adcore.studies.text.teachers import hire
from benchmarks import harness
from benchmarks.text import protocol
from benchmarks.text.cache import CACHE
from benchmarks.text.peers import PEERS, Scorer


def per_second(score: Scorer, texts: np.ndarray, repeats: int) -> float:
    score(texts[:8])
    times = []
    for _ in range(repeats):
        start = time.process_time()
        score(texts)
        times.append(time.process_time() - start)
    return len(texts) / statistics.median(times)


def main() -> bool:
    if not (CACHE / "scorer").is_dir():
        print("Skipped: run text.upworthy first, which saves the scorer.")
        return True
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)
    threadpool_limits(1)
    parts, tests = protocol.upworthy(0)
    later = tests.texts
    speeds = {"student": per_second(text.load(CACHE / "scorer").predict, later, 9)}
    for name, fit in PEERS.items():
        speeds[name] = per_second(fit(parts), later, 5)
    # Fine-tuning does not change a teacher's speed.
    for name in ("minilm", "distilbert"):
        speeds[name] = per_second(hire([name], parts.training)[0].cpu().outputs, later[::8], 1)
    harness.publish("text_speed", pd.DataFrame({"texts_per_second": speeds}))
    met = [
        harness.target(f"times as fast as {rival}", speeds["student"] / speeds[rival], least)
        for rival, least in {"distilbert": 100, "TF-IDF": 3}.items()
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
