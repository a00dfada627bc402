"""The linear algebra of the pooled model, in time that grows in step with the campaigns."""

import numpy as np

from adcore.studies.conversions.counts.effects import Design, Effect


def _columns(effects: dict[str, Effect]) -> np.ndarray:
    return np.concatenate([effect.columns for effect in effects.values()], axis=-1)


def _gram(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """NumPy multiplies a matrix by its own transpose in half the time."""
    scaled = (rows * np.sqrt(weights)[..., None]).reshape(weights.size, -1)
    return scaled.T @ scaled


class Layout:
    """The design as arrays. Letters: p period, c campaign, b bin, k and g coefficients."""

    def __init__(self, plan: Design) -> None:
        self.shared = _columns(plan.shared)  # pbg
        self.pace, self.rate = _columns(plan.pace), _columns(plan.rate)  # bk, pk
        periods, bins = self.shared.shape[:2]
        self.own = np.concatenate(  # pbk
            [np.tile(self.pace, (periods, 1, 1)), np.tile(self.rate[:, None], (1, bins, 1))], axis=2
        )
        self.pairs = (self.own[..., None] * self.own[:, :, None]).reshape(periods * bins, -1)

    def combine(self, shared: np.ndarray, own: np.ndarray, daily: np.ndarray) -> np.ndarray:
        return (self.shared @ shared)[:, None] + own @ self.own.mT + daily[..., None]


class Curvature:
    """The posterior's precision, with each depth eliminated from the one above."""

    def __init__(
        self, x: Layout, mean: np.ndarray, daily: np.ndarray, own: np.ndarray, shared: np.ndarray
    ) -> None:
        from scipy.linalg.lapack import dtrtri

        periods, campaigns, bins = mean.shape
        k, g = x.own.shape[2], x.shared.shape[2]
        self.x, self.daily = x, 1 / (mean.sum(axis=2) + daily)  # pc
        to_own, to_shared = mean @ x.own, mean @ x.shared  # pck, pcg
        self.own_pull = to_own * self.daily[..., None]
        self.shared_pull = to_shared * self.daily[..., None]

        flat = mean.swapaxes(0, 1).reshape(campaigns, -1)
        pull = self.own_pull.transpose(1, 2, 0)  # ckp
        block = (flat @ x.pairs).reshape(-1, k, k) - pull @ to_own.swapaxes(0, 1)
        self.own = np.linalg.inv(block + own[..., None] * np.eye(k))  # ckk

        by_bin = mean.transpose(2, 1, 0) @ x.shared.swapaxes(0, 1)  # bcg
        cross = [x.pace.T @ by_bin.reshape(bins, -1), x.rate.T @ to_shared.reshape(periods, -1)]
        link = np.vstack(cross).reshape(k, campaigns, g).swapaxes(0, 1)
        link = link - pull @ to_shared.swapaxes(0, 1)  # ckg
        self.link = self.own @ link

        top = _gram(x.shared, mean.sum(axis=1)) + np.diag(shared) - _gram(to_shared, self.daily)
        top -= link.reshape(-1, g).T @ self.link.reshape(-1, g)
        # The covariance is root @ root.T.
        self.root = dtrtri(np.linalg.cholesky(top), lower=True)[0].T

    def solve(
        self, shared: np.ndarray, own: np.ndarray, daily: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        own = own - np.einsum("pc,pck->ck", daily, self.own_pull)
        shared = shared - np.tensordot(daily, self.shared_pull) - np.tensordot(own, self.link)
        shared = self.root @ (shared @ self.root)
        own = (self.own @ own[..., None])[..., 0] - self.link @ shared
        daily = daily * self.daily - (self.own_pull * own).sum(axis=2) - self.shared_pull @ shared
        return shared, own, daily

    def variances(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Of the coefficients at each depth, and of the log chances given the shared effects."""
        periods, campaigns, k = self.own_pull.shape
        pull = self.own_pull.swapaxes(0, 1)  # cpk
        spread = pull @ self.own
        given = self.daily + (spread * pull).sum(axis=2).T
        cells = self.own.reshape(campaigns, -1) @ self.x.pairs.T
        cells = cells.reshape(campaigns, periods, -1).swapaxes(0, 1)
        cells = cells - 2 * spread.swapaxes(0, 1) @ self.x.own.mT + given[..., None]

        def through_shared(rows: np.ndarray) -> np.ndarray:
            whitened = rows.reshape(-1, len(self.root)) @ self.root
            return np.einsum("ig,ig->i", whitened, whitened).reshape(rows.shape[:2])

        daily = given + through_shared(self.shared_pull.swapaxes(0, 1) - pull @ self.link).T
        own = self.own[:, range(k), range(k)] + through_shared(self.link)
        return (self.root**2).sum(axis=1), own, daily, cells
