"""Checks on the assumptions behind a shrunken CTR."""

import numpy as np

from adcore.formats import count, named, number, percent
from adcore.results import Check
from adcore.studies.shrinkage.article import ArticleFit
from adcore.studies.shrinkage.counts import Counts, one_of_each
from adcore.studies.shrinkage.grouping import title
from adcore.studies.shrinkage.log import Log
from adcore.studies.shrinkage.recommended import Fit

FEW_ADS = 10
FEW_CLICKS = 100
FEW_CLICKS_OF_AD = 10


def run_checks(log: Log, fit: Fit, article: ArticleFit | None) -> tuple[Check, ...]:
    found = [
        evidence(log.counts),
        convergence(fit),
        features(log),
        young_ads(log.counts, fit),
        stability(log, fit),
        pctr(fit) if log.pctr is not None else None,
        decay(article, fit) if article else None,
    ]
    return tuple(check for check in found if check)


def evidence(counts: Counts) -> Check:
    served, clicks = int(np.count_nonzero(counts.ad_impressions)), counts.clicks.sum()
    seen = f"The prior rests on {count(served, 'served ad')} and {count(clicks, 'click')}"
    if clicks == 0:
        advice = "so only the upper bounds mean anything. Check the clicks column, or wait."
        return Check("evidence", "fail", f"{seen}, {advice}")
    if served < FEW_ADS or clicks < FEW_CLICKS:
        advice = "so it is vague, and the thresholds are rough. Add past ads to sharpen it."
        return Check("evidence", "review", f"{seen}, {advice}")
    if np.count_nonzero(counts.ad_clicks >= FEW_CLICKS_OF_AD) < FEW_ADS:
        return Check(
            "evidence",
            "review",
            f"{seen}, but under {FEW_ADS} ads have {FEW_CLICKS_OF_AD} clicks or more. So it is "
            "unclear how much the ads differ, which widens the intervals. Add older ads.",
        )
    return Check("evidence", "pass", f"{seen}.")


def converged(fit: Fit) -> bool:
    return bool(fit.model.converged and fit.choice.table["converged"].all())


def convergence(fit: Fit) -> Check:
    if converged(fit):
        return Check("convergence", "pass", "Every fit of the prior converged.")
    return Check(
        "convergence",
        "fail",
        "A fit of the prior did not converge, so the weights and intervals may be wrong. Check the "
        "counts for extreme rows, or try fewer features.",
    )


def features(log: Log) -> Check | None:
    """Names the features under which no ad has a neighbour, or all have the same ones."""
    if not log.features or log.counts.ads < 2:
        return None
    idle = []
    for name, feature in log.features.items():
        one_ad = one_of_each(feature.codes, log.counts.ad)
        if len(feature.labels) == 1:
            idle.append(f"{named(name)} has only one value")
        elif np.array_equal(one_ad[feature.codes], log.counts.ad):
            idle.append(f"no two ads share a value of {named(name)}")
    if not idle:
        return Check("features", "pass", "Each feature puts several ads in one group.")
    advice = "Give features that sort the ads into groups of several."
    return Check(
        "features", "review", f"Nothing can be borrowed where {' and '.join(idle)}. {advice}"
    )


def young_ads(counts: Counts, fit: Fit) -> Check | None:
    """Do the ads that lean most on the prior get the clicks that it expects?"""
    prior, impressions = fit.shrunk.prior, counts.ad_impressions
    young = (impressions > 0) & (fit.shrunk.weight > 0.5)
    expected = (impressions * prior.mean)[young]
    if young.sum() < FEW_ADS or expected.sum() < 10 or young.sum() == np.count_nonzero(impressions):
        return None
    variance = expected * ((1 - prior.mean) * (1 + impressions / prior.strength))[young]
    gap = counts.ad_clicks[young].sum() - expected.sum()
    share = percent(1 + gap / expected.sum())
    seen = f"Ads that lean mostly on the prior got {share} of the clicks that it expects"
    if abs(gap) < max(3 * np.sqrt(variance.sum()), 0.1 * expected.sum()):
        return Check("young ads", "pass", f"{seen}.")
    return Check(
        "young ads",
        "review",
        f"{seen}, so their estimates run {'low' if gap > 0 else 'high'}. Add a feature that sets "
        "them apart, such as the month of launch.",
    )


def stability(log: Log, fit: Fit) -> Check | None:
    """Does the first half of an ad's life predict the second, within the stated error?"""
    seen, held, model = log.training, log.held_out, fit.choice.model
    after = model.prior(seen).posterior(seen.ad_clicks, seen.ad_impressions)
    impressions = held.ad_impressions
    expected = impressions * after.mean * model.mean(held) / model.mean(seen)
    usable = log.timed & (expected >= 5)
    if not usable.any():
        return None
    variance = expected * (1 - after.mean) * (1 + impressions / after.strength)
    moved = int(np.sum((held.ad_clicks - expected)[usable] ** 2 > 9 * variance[usable]))
    found = (
        f"The CTR of {moved:,} of {count(usable.sum(), 'ad')} with enough clicks moved by over "
        "three standard errors between the halves of their lives"
    )
    # Chance moves about 1 ad in 200 that far, and a few in a hundred change little.
    if moved <= 0.02 * usable.sum() + 2 * np.sqrt(0.005 * usable.sum()):
        return Check("stability", "pass", f"{found}, which is no more than is usual.")
    return Check(
        "stability",
        "review",
        f"{found}. The estimates average the whole log; for today's CTR, give only recent rows.",
    )


def pctr(fit: Fit) -> Check:
    use = fit.hint.use
    if use == "dropped":
        return Check(
            "pCTR",
            "review",
            "The pCTR matches the clicks more closely than chance allows, so it was made from them "
            "and is not used. Give the prediction as it stood before each impression, with a time.",
        )
    if np.isnan(fit.pctr_power):
        return Check(
            "pCTR", "review", "The pCTR is empty or constant, so it is not used. Check it."
        )
    used = f"The prior mean follows the pCTR to the power {fit.pctr_power:.1f}"
    if use == "untested":
        return Check(
            "pCTR",
            "review",
            f"{used}. Too few ads have several times to test whether it learnt from their own "
            'clicks. If it did, the intervals are too narrow: give a time, or set pctr to "".',
        )
    reason = {
        "whole": "It shows no sign of having learnt from each ad's own clicks.",
        "opening": "It learns from each ad's own clicks, so only its opening value is used.",
    }
    return Check("pCTR", "pass", f"{used}. {reason[use]}")


def decay(article: ArticleFit, fit: Fit) -> Check:
    """Does the article's method land near the recommended one?"""
    name = "the article's fit"
    if np.isnan(article.metrics["decay_rate"]):
        return Check(
            name,
            "fail",
            "The variance within clusters does not fall with impressions, or too few ads show it, "
            "so there is no k and no ad is pulled. Use the recommended method.",
        )
    theirs, ours = (float(part.shrunk.weight.mean()) for part in (article, fit))
    found = (
        f"It gives the group {number(100 * theirs, 2)}% of the average ad's estimate, grouping by "
        f"{title(article.names)}; the data support {number(100 * ours, 2)}%, by {title(fit.names)}."
    )
    if article.names == fit.names and abs(theirs - ours) < 0.1:
        return Check(name, "pass", found)
    return Check(name, "review", f"{found} Prefer the recommended method.")
