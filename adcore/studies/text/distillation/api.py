"""`text.distil`: from labelled texts to a small classifier."""

from typing import Annotated, Any, Unpack

import numpy as np
import pandas as pd
from pydantic import Field

from adcore import tables
from adcore.parameters import Column, Columns, Identifier, Level, Method, Seed, checked
from adcore.studies.text import article, course
from adcore.studies.text.distillation import checks, corpus, exploration
from adcore.studies.text.distillation.evaluation import Exam
from adcore.studies.text.distillation.result import DistillationResult, Terms
from adcore.studies.text.model import Classifier
from adcore.studies.text.scope import Scope
from adcore.studies.text.tasks import Labels, calibrate
from adcore.studies.text.teachers import (
    Alpha,
    Augment,
    Epochs,
    Names,
    Temperature,
    by_role,
    check_vocabulary,
    hire,
)
from adcore.studies.text.teaching import ARTICLES, DISTILLED, PLAIN, Recipe

TEMPERATURE = 2.0


@checked
def distil(
    data: Any,
    *,
    text: Column = None,
    label: Identifier = None,
    clicks: Column = None,
    impressions: Column = None,
    classes: Columns = None,
    n_labels: Annotated[int, Field(ge=20)] | None = None,
    teachers: Names = None,
    epochs: Epochs = None,
    augment: Augment = 1.0,
    temperature: Temperature = None,
    alpha: Alpha = 0.7,
    level: Level = 0.95,
    method: Method = "recommended",
    compare: bool = False,
    learning_rate: article.Rate = 0.01,
    teacher_ids: article.TeacherIds = "own",
    glove: str | None = None,
    seed: Seed = 0,
    **reading: Unpack[tables.Reading],
) -> DistillationResult:
    """Fine-tune teachers to classify texts, and teach a lookup table to do as they do.

    Args:
        data: A path, pattern or URL, a data frame, or MIND's news.tsv.
        text, label, clicks, impressions: The column for each role. Unset, it is found by name.
            Texts with no label are labelled by the teachers. Clicks serve only to describe.
        classes: The labels to keep.
        n_labels: Learn from only so many labels, and treat the other texts as unlabelled.
        teachers: Encoders, each a Hugging Face name, a local folder, or one of "minilm", "mpnet",
            "multilingual" and "distilbert". Unset, it suits the method and the language.
        epochs: The most passes that a teacher makes. Unset, it suits the number of texts.
        augment: How many spliced texts the teachers label for each real one.
        temperature: What softens the teachers' chances. Unset, 2, or 20 for the article's method.
        alpha: The student's weight on the teachers, against the labels.
        level: The coverage of the intervals.
        method, compare: Which method gives the model, and whether to evaluate both.
        learning_rate, teacher_ids, glove: For the article's method alone: its student's rate,
            whose token ids its teachers are given, and a file of word vectors.
        seed: Fixes the split and the training.

    Raises:
        InputError: The data or a parameter is wrong. The message says how to fix it.
    """
    columns = {"text": text, "label": label, "clicks": clicks, "impressions": impressions}
    found = corpus.read(data, columns, classes, **reading)
    parts, held_out = corpus.split(found, n_labels, seed)
    exams: dict[str, Exam] = {}
    sweep = pd.DataFrame(columns=article.SWEEP)
    prefix = ARTICLES * compare

    if compare or method == "article":
        choices = article.Choices(
            temperature or article.TEMPERATURE, alpha, learning_rate, teacher_ids
        )
        both = parts.training, parts.validation
        texts, labels = (
            np.concatenate([p.texts for p in both]),
            np.concatenate([p.labels for p in both]),
        )
        school = article.prepare(
            Labels(texts, labels, held_out.n_classes), teachers, glove, epochs, seed
        )
        exams |= {
            prefix + name: Exam.sit(m, held_out) for name, m in school.models(choices).items()
        }
        sweep = school.sweep(held_out, alpha)
    if compare or method == "recommended":
        recipe = Recipe(alpha, temperature or TEMPERATURE, augment, seed)
        staff = hire(teachers, parts.training)
        for teacher in staff:
            teacher.learn(parts.training, parts.validation, epochs, seed)
        students = course.teach(staff, parts, recipe)
        models = by_role({teacher.name: teacher for teacher in staff}) | students.each
        exams = {name: Exam.sit(model, held_out) for name, model in models.items()} | exams

    if method == "article":
        chosen, vocabulary, staff = prefix + DISTILLED, school.vocabulary, []
        student = school.final(parts.everything, choices)
    else:
        chosen, vocabulary, prefix = students.chosen, staff[0].vocabulary, ""
        student = course.graduate(staff, parts, recipe, students)
        # A student inherits its teachers' overconfidence, which the held-out texts measure.
        factor = float(np.clip(calibrate(held_out, exams[chosen].outputs)[0], 0.5, 1.5))
        student = student.rescaled(factor, parts.everything.baseline)

    figures = {name: exam.figures(level) for name, exam in exams.items()}
    lead = exams[prefix + DISTILLED].lead_over(exams[prefix + PLAIN], level)
    metrics = {name: x for name, x in figures[chosen].items() if name != "texts_per_second"}
    metrics |= {
        f"distillation_gain{end}": x for end, x in zip(("", "_lower", "_upper"), lead, strict=True)
    }
    metrics["megabytes"] = student.megabytes
    signal, texts = checks.signal(metrics, level), found.rows["text"].to_numpy(object)
    caution = "" if signal.status == "pass" else f"a guess: {checks.NO_EVIDENCE}"
    scope = Scope.of(student.tokenizer, texts)
    model = Classifier(student, scope, found.classes, str(found.intake.roles["text"]), caution)
    curves = pd.concat({name: exam.roc() for name, exam in exams.items()}, names=["model"])
    return DistillationResult(
        metrics={name: float(value) for name, value in metrics.items()},
        checks=(
            signal,
            checks.class_sizes(held_out, found.classes),
            checks.conflicts(found.rows),
            check_vocabulary(vocabulary, texts),
        ),
        input=found.intake,
        evaluation=pd.DataFrame(figures).T.rename_axis("model").reset_index(),
        roc=curves.reset_index("model").reset_index(drop=True),
        confusion=exams[chosen].confusion(found.classes),
        sweep=sweep,
        labels=exploration.labels(found),
        lengths=exploration.lengths(found),
        common_words=exploration.common_words(found),
        word_effects=exploration.telling_words(model, texts),
        parts=exploration.parts(parts, held_out),
        model=model,
        teachers=tuple(staff),
        terms=Terms(level, method, compare, chosen),
    )
