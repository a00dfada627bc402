"""`text.train`: from texts and their clicks to a scorer."""

import os
from dataclasses import replace
from typing import Annotated, Any, Unpack

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from adcore import tables
from adcore.parameters import Column, Identifier, Level, Listed, Method, Seed, checked
from adcore.studies.text import article
from adcore.studies.text.digest import word_effects
from adcore.studies.text.headlines import checks, corpus, methods
from adcore.studies.text.headlines.evaluation import ENDS, FIGURES, RELIABILITY, Judge
from adcore.studies.text.headlines.result import AB_TEST, HeadlinesResult, Terms
from adcore.studies.text.headlines.split import Split, split
from adcore.studies.text.model import Scorer
from adcore.studies.text.reading import given_texts
from adcore.studies.text.scope import REFUSED, Scope
from adcore.studies.text.tasks import calibrate
from adcore.studies.text.teachers import Alpha, Augment, Epochs, Names, Temperature
from adcore.studies.text.teaching import ARTICLES, DISTILLED, PLAIN, Recipe

Texts = Annotated[
    list[str | None] | str | None,
    Listed,
    BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value),
]
GAIN = [f"distillation_gain{end}" for end in ENDS]
SCALES = (0.05, 2)  # the least and the most by which scores are multiplied


@checked
def train(
    data: Any,
    *,
    text: Column = None,
    clicks: Column = None,
    impressions: Column = None,
    test: Identifier = None,
    time: Identifier = None,
    category: Identifier = None,
    candidates: Texts = None,
    unlabelled: Texts = None,
    teachers: Names = None,
    epochs: Epochs = None,
    augment: Augment = 2.0,
    alpha: Alpha = 0.7,
    level: Level = 0.95,
    method: Method = "recommended",
    compare: bool = False,
    temperature: Temperature = None,
    learning_rate: article.Rate = 0.01,
    teacher_ids: article.TeacherIds = "own",
    glove: str | None = None,
    seed: Seed = 0,
    **reading: Unpack[tables.Reading],
) -> HeadlinesResult:
    """Learn which wording gets clicks, check it on later texts, and rank the candidates.

    Args:
        data: A path, pattern or URL, a data frame, or MIND's news.tsv.
        text, clicks, impressions, test, time, category: The column for each role. Unset, it is
            found by name. An optional role set to "" is not looked for.
        candidates: The texts to rank: a list, a .txt file with one to a line, or a table.
        unlabelled: More texts of the same kind, for the teachers to score for the student.
        teachers: Encoders, each a Hugging Face name, a local folder, or one of "minilm", "mpnet",
            "multilingual" and "distilbert". Unset, it suits the language.
        epochs: The most passes that a teacher makes. Unset, it suits the number of texts.
        augment: How many spliced texts the teachers score for each real one.
        alpha: The student's weight on the teachers, against the clicks.
        level: The coverage of the intervals.
        method, compare: Which method gives the scorer, and whether to evaluate both.
        temperature, learning_rate, teacher_ids, glove: For the article's method alone.
        seed: Fixes the split and the training.

    Raises:
        InputError: The data or a parameter is wrong. The message says how to fix it.
    """
    columns = {"text": text, "clicks": clicks, "impressions": impressions, "test": test}
    found = corpus.read(data, columns | {"time": time, "category": category}, **reading)
    offered, parts = given_texts(candidates), split(found, given_texts(unlabelled), seed)
    terms = Terms(level, method, compare, found.randomised, checks.is_by_time(parts))
    if (size := checks.size(found, parts)).status == "fail":
        return _result(found, parts, terms, offered, checks=(size, checks.design(found)))

    trials = {}
    if compare or method == "article":
        heat = temperature or article.TEMPERATURE
        choices = article.Choices(heat, alpha, learning_rate, teacher_ids)
        trials["article"] = methods.published(
            parts, found.rows, teachers, epochs, glove, choices, seed
        )
    if compare or method == "recommended":
        recipe = Recipe(alpha, 1.0, augment, seed)
        trials["recommended"] = methods.recommended(parts, teachers, epochs, recipe)
    trial, judge = trials[method], Judge(parts.held_out, level)
    scores = trial.scores[trial.chosen]
    signal_p = judge.signal_p(scores)
    signal = checks.signal(signal_p, level)

    # The held-out tests say how far to believe a gap in score. The last student knows more and
    # may be bolder already, so it is never stretched past what the clicks that it learnt from show.
    student, everything = trial.finish(), parts.parts.everything
    factor = float(np.clip(calibrate(parts.held_out, scores[:, None])[0], *SCALES))
    texts = everything.texts
    outputs = student.outputs(texts)
    scale = min(factor, max(calibrate(everything, outputs)[0], SCALES[0]))
    centred = replace(student, bias=student.bias - outputs.mean(axis=0))
    student = centred.rescaled(scale, np.zeros(1))
    known = np.concatenate([texts, parts.parts.unlabelled, parts.parts.later_unlabelled])
    caution = "" if signal.status == "pass" else f"a guess: {checks.NO_EVIDENCE}"
    column = str(found.intake.roles["text"])
    model = Scorer(student, Scope.of(student.tokenizer, known), [], column, caution)

    rows = [
        {"model": ARTICLES * (compare and kind == "article") + name} | judge.figures(own)
        for kind in sorted(trials, reverse=True)
        for name, own in trials[kind].scores.items()
    ]
    if found.randomised:
        rows.append({"model": AB_TEST} | judge.ab_test(seed))
    gain = judge.difference(trial.scores[DISTILLED], trial.scores[PLAIN])
    metrics = judge.figures(scores) | dict(zip(GAIN, gain, strict=True))
    metrics |= {"signal_p": signal_p, "megabytes": student.megabytes}
    metrics |= {"clear_pairs": judge.clear.sum(), "all_pairs": int(np.count_nonzero(judge.z))}
    words = word_effects(model, texts).sort_values("adds", ascending=False).reset_index()
    return _result(
        found,
        parts,
        replace(terms, chosen=ARTICLES * (compare and method == "article") + trial.chosen),
        offered,
        metrics=metrics,
        checks=(signal, size, checks.design(found), checks.period(found, parts), trial.vocabulary),
        evaluation=pd.DataFrame(rows),
        reliability=judge.reliability(factor * scores),
        word_effects=words[:0] if caution else words,
        model=model,
        **trials["article"].tables if "article" in trials else {},
    )


def _result(
    found: corpus.Corpus, parts: Split, terms: Terms, offered: list[str], **known: Any
) -> HeadlinesResult:
    """What is not known stays empty."""
    names = ["pair_accuracy", "all_pairs_accuracy", "ctr_gain", "signal_p", "clear_pairs"]
    names += ["all_pairs", *FIGURES, *GAIN, "megabytes"]
    metrics = dict.fromkeys(names, np.nan) | known.pop("metrics", {})
    model = known.pop("model", None)
    unranked = {"text": offered, "score": np.nan, "ctr_change": np.nan, "helps": "", "hurts": ""}
    empty = {
        "evaluation": ["model", *FIGURES],
        "reliability": RELIABILITY,
        "word_effects": ["word", "uses", "adds"],
        "article_auc": ["model", "training_auc", "held_out_auc"],
        "article_words": ["group", "word", "texts"],
    }
    return HeadlinesResult(
        metrics={name: float(value) for name, value in metrics.items()},
        input=found.intake,
        ranking=model.rank(offered)
        if model
        else pd.DataFrame(unranked).assign(note=REFUSED + checks.NO_EVIDENCE),
        parts=_parts(found, parts),
        model=model,
        terms=terms,
        **{name: pd.DataFrame(columns=columns) for name, columns in empty.items()} | known,
    )


def _parts(found: corpus.Corpus, parts: Split) -> pd.DataFrame:
    """Where each different text went."""
    placed = pd.concat(parts.rows.values())["text"]
    groups = parts.rows | {
        "last fit only": found.rows[~found.rows["text"].isin(placed)],
        "no rival or no click": found.unrivalled,
    }
    table = pd.DataFrame(
        {"part": name, "texts": rows["text"].nunique(), "from": rows["time"].min()}
        | {"to": rows["time"].max(), "groups": rows["test"].nunique() if "test" in rows else 0}
        for name, rows in groups.items()
    )[["part", "texts", "groups", "from", "to"]]
    if "time" not in found.intake.roles:
        return table.drop(columns=["from", "to"])
    return table.assign(**{end: found.clock.restore(table[end]) for end in ("from", "to")})
