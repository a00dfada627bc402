"""The compiled loops of the filter and the smoother. `kalman.py` allocates for them.

They use only scalar loops over arrays that they are given, because each NumPy feature in a
compiled function lengthens the first call.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from numpy import ndarray as Array

from adcore.jit import njit

F = TypeVar("F", bound=Callable[..., Any])

JUMP_VARIANCE = 0.5
NEGLIGIBLE_JUMP = 0.01
LAST_STEP = 0.005


def compiled(function: F) -> F:
    # Nothing here allocates. Without reference counts, numba compiles a quarter faster.
    return njit(
        function, nogil=True, no_cfunc_wrapper=True, _nrt=False, fastmath={"contract", "arcp"}
    )


@compiled
def linearise(
    mean: float, variance: float, clicks: float, trials: float, guess: float
) -> tuple[float, ...]:
    """Laplace's approximation to a binomial count whose log-odds have a normal prior.

    Returns the normal reading that has the same effect, its variance, and the log evidence
    without the binomial coefficient. The search for the mode begins at `guess`.
    """
    mode, precision = guess, 1.0 / variance
    odds = rate = weight = skew = excess = step = 0.0
    for _ in range(100):
        mode += step
        odds = math.exp(mode)
        rest = 1.0 / (1.0 + odds)
        rate = odds * rest
        weight, skew, excess = trials * rate * rest, rest - rate, clicks - trials * rate
        slope, curvature = excess - (mode - mean) * precision, weight + precision
        if slope * slope > curvature * curvature:
            # Newton's method overshoots in the flat tails of the logistic curve.
            step = slope / math.sqrt(curvature * curvature + slope * slope)
            continue
        step = slope * curvature / (curvature * curvature + 0.5 * slope * weight * skew)  # Halley's
        if -LAST_STEP < step < LAST_STEP:
            break
    # Taylor's series take the last step, which saves an exponential.
    third, fourth = weight * skew * step, weight * (1.5 * skew * skew - 0.5) * step * step
    evidence = clicks * mode - trials * math.log1p(odds)
    evidence += step * (excess - step * (weight / 2.0 + third / 6.0 + fourth / 24.0))
    excess -= step * (weight + third / 2.0 + fourth / 6.0)
    weight += third + fourth / 2.0 + 1e-12
    mode += step
    evidence -= 0.5 * (
        (mode - mean) * (mode - mean) * precision + math.log(1.0 + variance * weight)
    )
    return mode + excess / weight, 1.0 / weight, evidence


@compiled
def weigh(
    mean: float, variance: float, clicks: float, trials: float, jump_rate: float
) -> tuple[float, ...]:
    """As `linearise`, where the level may have jumped.

    Returns the reading, its variance, its surprise, the chance of a jump, the variance that this
    adds to the level, and the log evidence.
    """
    reading, sampling, calm = linearise(mean, variance, clicks, trials, mean)
    usual, wide = variance + sampling, variance + JUMP_VARIANCE
    surprise, move = (
        (reading - mean) / math.sqrt(usual),
        (reading - mean) * wide / (wide + sampling),
    )
    guess = mean + (move if -1.0 < move < 1.0 else 0.0)
    jumped = linearise(mean, wide, clicks, trials, guess)[2]
    top, moved, stayed = calm, jump_rate, 1.0 - jump_rate
    if calm > jumped:
        moved *= math.exp(jumped - calm)
    else:
        top, stayed = jumped, stayed * math.exp(calm - jumped)
    chance, jump = (moved / (moved + stayed) - NEGLIGIBLE_JUMP) / (1.0 - NEGLIGIBLE_JUMP), 0.0
    if chance > 0.0:
        # The variance that moves the mean as far as the two cases would.
        jump = chance * usual / (usual / JUMP_VARIANCE + 1.0 - chance)
        reading, sampling, _ = linearise(mean, variance + jump, clicks, trials, guess)
    return reading, sampling, surprise, chance, jump, top + math.log(moved + stayed)


@compiled
def forward(
    start: Array,
    start_covariance: Array,
    persistence: Array,
    shocks: Array,
    jump_rate: Array,
    pairs: int,
    twin: int,
    noise_scale: Array,
    design: Array,
    regressors: Array,
    values: Array,
    trials: Array,
    noise: Array,
    offset: Array,
    weights: Array,
    matrices: Array,
    vectors: Array,
    scalars: Array,
    runs: Array,
    likelihood: Array,
    means: Array,
    covariances: Array,
    gains: Array,
    updates: Array,
    share: int,
    shares: int,
) -> None:
    """Filter every series under every model, a reading at a time, so that nothing is inverted.

    Runs go side by side, along the last axis of the four work arrays: a loop over them fills the
    processor's vectors, which one over a few states does not. Only lower triangles are kept.
    Of every `shares` sets of runs, this call takes the one at `share`.
    """
    n_series, steps, rows = values.shape
    n_models, n = start.shape
    fixed = n - regressors.shape[3]
    counts, keep_states, keep_gains = trials.shape[0] > 0, means.shape[0] > 0, gains.shape[0] > 0
    p, q, model, series = matrices[0], matrices[1], runs[0], runs[1]
    x, kept, h, spread, gain = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    signal, doubt = scalars[0], scalars[1]
    jumps, scales, errors = scalars[2], scalars[3], scalars[4]
    width, total = len(model), n_models * n_series
    for first in range(share * width, total, shares * width):
        live = total - first if total - first < width else width  # the other places are padding
        for i in range(width):
            run = first + (i if i < live else 0)
            m = run % n_models
            model[i], series[i] = m, run // n_models
            for a in range(n):
                x[a, i], kept[a, i] = start[m, a], persistence[m, a]
                for b in range(a + 1):
                    p[a, b, i], q[a, b, i] = start_covariance[m, a, b], shocks[m, a, b]

        for t in range(steps):
            # In this order, each entry is read before it is overwritten.
            for a in range(n):
                for i in range(width):
                    x[a, i] = (x[a, i] + (x[a + pairs, i] if a < pairs else 0.0)) * kept[a, i]
                for b in range(a + 1):
                    u, v = (a, b + pairs) if a > b + pairs else (b + pairs, a)
                    for i in range(width):
                        moved = p[a, b, i]
                        if b < pairs:
                            moved += p[u, v, i]
                        if a < pairs:
                            moved += p[a + pairs, b, i] + p[a + pairs, b + pairs, i]
                        p[a, b, i] = moved * kept[a, i] * kept[b, i] + q[a, b, i]

            for j in range(rows):
                read = 0  # how many states the row needs: none, if no run has its reading
                for i in range(width):
                    signal[i] = doubt[i] = scales[i] = errors[i] = 0.0
                    if values[series[i], t, j] == values[series[i], t, j]:
                        read = n
                for a in range(read):
                    for i in range(width):
                        spread[a, i] = 0.0
                for a in range(read):
                    if a < fixed and design[j, a] == 0.0:
                        continue
                    for i in range(width):
                        h[a, i] = (
                            design[j, a] if a < fixed else regressors[series[i], t, j, a - fixed]
                        )
                    for b in range(n):
                        u, v = (a, b) if a > b else (b, a)
                        for i in range(width):
                            spread[b, i] += h[a, i] * p[u, v, i]
                for a in range(read):
                    if a >= fixed or design[j, a] != 0.0:
                        for i in range(width):
                            signal[i] += h[a, i] * x[a, i]
                            doubt[i] += h[a, i] * spread[a, i]

                for i in range(live):
                    m, s = model[i], series[i]
                    reading, jumps[i] = values[s, t, j], jump_rate[m] * JUMP_VARIANCE
                    if reading != reading:
                        continue
                    own = noise[s, t, j] * noise_scale[m, j]
                    expected, variance = signal[i], doubt[i] + own
                    sampling = surprise = chance = 0.0
                    if counts:
                        expected += offset[s, t, j]
                        reading, sampling, surprise, chance, jumps[i], evidence = weigh(
                            expected, variance, reading, trials[s, t, j], jump_rate[m]
                        )
                        variance += jumps[i] + sampling
                    else:
                        misfit = (reading - expected) * (reading - expected) / variance
                        evidence = -0.5 * (math.log(2.0 * math.pi * variance) + misfit)
                    likelihood[m, s, t] += weights[j] * evidence
                    scales[i], errors[i] = 1.0 / variance, reading - expected
                    if keep_gains:
                        updates[0, m, s, t, j] = errors[i] / variance
                        updates[1, m, s, t, j] = 1.0 / variance
                        updates[2, m, s, t, j] = reading
                        updates[3, m, s, t, j] = own / (own + sampling)
                        updates[4, m, s, t, j] = sampling
                        updates[5, m, s, t, j] = surprise
                        updates[6, m, s, t, j] = chance
                for i in range(live):
                    if jumps[i] > 0.0:
                        p[j, j, i] += jumps[i]
                        spread[j, i] += jumps[i]
                        if j < twin:
                            p[j + twin, j, i] += jumps[i]
                            p[j + twin, j + twin, i] += jumps[i]
                            spread[j + twin, i] += jumps[i]

                for a in range(read):
                    for i in range(width):
                        gain[a, i] = spread[a, i] * scales[i]
                        x[a, i] += gain[a, i] * errors[i]
                    for b in range(a + 1):
                        for i in range(width):
                            p[a, b, i] -= gain[a, i] * spread[b, i]
                for i in range(live if keep_gains else 0):
                    for a in range(read):
                        gains[model[i], series[i], t, j, a] = gain[a, i]

            for i in range(live if keep_states else 0):
                m, s = model[i], series[i]
                for a in range(n):
                    means[m, s, t, a] = x[a, i]
                    for b in range(a + 1):
                        covariances[m, s, t, a, b] = covariances[m, s, t, b, a] = p[a, b, i]


@compiled
def backward(
    persistence: Array,
    pairs: int,
    design: Array,
    regressors: Array,
    gains: Array,
    updates: Array,
    work: Array,
    scores: Array,
    information: Array,
) -> None:
    """What the later readings say of each state: Durbin and Koopman's r and N, from zeros."""
    n_models, n_series, steps, rows, n = gains.shape
    fixed = n - regressors.shape[3]
    for run in range(n_models * n_series):
        m, s = run // n_series, run % n_series
        for t in range(steps - 1, 0, -1):
            r, big_n = scores[m, s, t - 1], information[m, s, t - 1]
            for a in range(n):
                r[a] = scores[m, s, t, a]
                for b in range(n):
                    big_n[a, b] = information[m, s, t, a, b]
            for j in range(rows - 1, -1, -1):
                pull, stiffness = updates[0, m, s, t, j], updates[1, m, s, t, j]
                if stiffness == 0.0:
                    continue
                for a in range(n):
                    work[0, a] = 0.0
                for a in range(n):
                    gain = gains[m, s, t, j, a]
                    pull -= gain * r[a]
                    for b in range(n):
                        work[0, b] += gain * big_n[a, b]
                for a in range(n):
                    stiffness += gains[m, s, t, j, a] * work[0, a]
                for a in range(n):
                    h = design[j, a] if a < fixed else regressors[s, t, j, a - fixed]
                    if h != 0.0:
                        r[a] += h * pull
                        work[0, a] -= 0.5 * stiffness * h
                    work[1, a] = h
                for a in range(n):
                    h = work[1, a]
                    if h != 0.0:
                        for b in range(n):
                            big_n[a, b] -= h * work[0, b]
                            big_n[b, a] -= h * work[0, b]
            for a in range(n):
                kept = persistence[m, a]
                r[a] *= kept
                for b in range(n):
                    big_n[a, b] *= kept * persistence[m, b]
                for b in range(pairs):
                    big_n[a, b + pairs] += big_n[a, b]
            for a in range(pairs):
                r[a + pairs] += r[a]
                for b in range(n):
                    big_n[a + pairs, b] += big_n[a, b]
