"""Yardsticks for one figure on each side: noise is how much the leaves differ among themselves."""

import numpy as np
from scipy.special import bdtrc, ndtri, stdtr, xlogy

from agentgraph_lab.analysis.change.cube import Cube
from agentgraph_lab.analysis.change.day_noise import robust_sd
from agentgraph_lab.analysis.change.moments import TOTAL, WEIGHT, Floats, Mask, divide
from agentgraph_lab.analysis.change.yardstick import Verdict, Yardstick, log_p_of

LEAVES_PER_SIZE_CLASS = 40
SIZE_CLASSES = 8
STARK_SD = 8
# The 30th percentile of a standard normal's size. It holds when most leaves are affected.
CALM_QUANTILE, CALM_SIZE = 0.3, 0.385


class _ByLeaves(Yardstick):
    def test_change(self, inside: Mask) -> Verdict:
        """Leaves are the units: did they move together more than they scatter?"""
        leaves = self.leaves[:, :, inside]
        before, after = self.design.value(leaves)
        weights = np.ones(len(before)) if self.design.total else leaves[WEIGHT, 1]
        before = before * self.exposure
        known = np.isfinite(before + after) & ((before != 0) | (after != 0))
        changes = ((after - before) * weights)[known]
        sizes = (np.abs(before) + np.abs(after) if self.design.total else weights)[known]
        if len(changes) < 2:
            return Verdict(0.0)
        residuals = changes - sizes * divide(changes.sum(), sizes.sum())
        variance = np.sum(residuals**2 / np.maximum(1 - divide(sizes, sizes.sum()), 1e-9))
        return Verdict(log_p_of(changes.sum(), variance, len(changes) - 1))


class LeafTotals(_ByLeaves):
    """Each leaf votes with its relative change, measured against that of leaves of its size.

    Votes are normal scores under a heavy-tailed noise, so many leaves that agree outweigh one
    wild leaf, and one leaf counts only when it is very far out.
    """

    climb_alpha = 1e-3

    def __init__(self, cube: Cube) -> None:
        super().__init__(cube)
        before, after = self.leaves[TOTAL]
        before = before * self.exposure
        sizes = np.abs(before) + np.abs(after)
        self._present = sizes > 0
        self._change = divide(after - before, sizes)
        self._sizes = np.maximum(np.abs(before), np.abs(after))
        self._z = self._votes = np.zeros(cube.size)

    def terms(self, remaining: Mask) -> Floats:
        voting = np.flatnonzero(remaining & self._present)
        voting = voting[np.argsort(self._sizes[voting], kind="stable")]
        self._z = np.zeros(self.cube.size)
        if len(voting):
            changes = self._change[voting]
            centre = float(np.median(changes))
            if _calm_scale(changes) <= 1.5 * _calm_scale(changes - centre):
                centre = 0.0
            classes = int(np.clip(len(voting) // LEAVES_PER_SIZE_CLASS, 1, SIZE_CLASSES))
            for alike in np.array_split(voting, classes):
                gaps = self._change[alike] - centre
                self._z[alike] = gaps / max(_scale(gaps), 1e-3)
        tails = stdtr(np.clip(len(voting) - 1, 3, 5), -np.abs(self._z))
        self._votes = -np.sign(self._z) * ndtri(np.maximum(tails, 1e-300))
        return np.array([self._present.astype(float), self._votes])

    def gain(self, inside: Floats, outside: Floats) -> Floats:
        gap = divide(inside[1], inside[0]) - divide(outside[1], outside[0])
        return np.asarray(gap**2 * divide(inside[0] * outside[0], inside[0] + outside[0]))

    def test(self, inside: Mask, outside: Mask) -> Verdict:
        inside, outside = inside & self._present, outside & self._present
        if not inside.any() or not outside.any():
            return Verdict(0.0)
        own, rest = self._votes[inside], self._votes[outside]
        variance = max(1, robust_sd(rest) ** 2) * (1 / len(own) + 1 / len(rest))
        log_p = log_p_of(own.mean() - rest.mean(), variance)
        typical = np.median(self._z[inside])
        stark = len(own) >= 3 and abs(typical) >= STARK_SD
        # Where leaves jump all the time, as customers do, a few that jump together may be luck.
        wild_inside, wild_outside = (
            self._z[m] * np.sign(typical) >= STARK_SD for m in (inside, outside)
        )
        if wild_inside.any() and wild_outside.sum() >= 5:
            chance = bdtrc(wild_inside.sum() - 1, len(own), wild_outside.mean())
            log_p = max(log_p, float(np.log(max(chance, 1e-300))))
        return Verdict(log_p, bool(stark))

    def movement(self, leaves: Mask) -> float:
        """That of the typical leaf, so that one large leaf cannot carry its neighbours."""
        changes = self._change[leaves & self._present]
        return float(np.median(changes)) if len(changes) else 0.0


def _scale(gaps: Floats) -> float:
    return _calm_scale(gaps) if len(gaps) >= 20 else robust_sd(gaps)


def _calm_scale(gaps: Floats) -> float:
    return float(np.quantile(np.abs(gaps), CALM_QUANTILE) / CALM_SIZE)


class LeafRates(_ByLeaves):
    """Each leaf is expected at its earlier rate times its present weight, which cancels mix.

    Shares of a count are binomial, other ratios quasi-Poisson, and signed ones normal.
    """

    # Movement is a log ratio here, on which 0.3 of a tenfold rise is a doubling.
    climb, climb_alpha = 0.3, 1e-6
    # One incident hits its leaves very unevenly.
    merge = 0.5
    # Something is always a little off somewhere in real traffic.
    min_of_first = min_evidence_of_first = 0.5
    # A small leaf's earlier rate is mostly luck, so it leans on the overall rate by this weight.
    PRIOR_WEIGHT = 10
    # The variance by which a leaf's true rate drifts, relative to its square.
    DRIFT = 0.02

    def __init__(self, cube: Cube) -> None:
        super().__init__(cube)
        totals, weights = self.leaves[TOTAL], self.leaves[WEIGHT]
        self._signed = bool((totals < 0).any())
        self._binomial = not self._signed and bool((totals <= weights).all())
        self._binomial &= bool(np.allclose(totals[1], np.round(totals[1])))
        buckets = np.count_nonzero(cube.observed()[cube.timeline.side == 0])
        prior = self.PRIOR_WEIGHT * buckets if self._binomial else 1e-9
        overall = divide(totals[0].sum(), weights[0].sum())
        rate = divide(totals[0] + prior * overall, weights[0] + prior)
        self._raw = np.array([totals[1], rate * weights[1], weights[1]])
        # Drift does not average out as sampling does, so a huge leaf is worth less than its size.
        self._terms: Floats = self._raw / (1 + self.DRIFT * self._raw[1] * self._binomial)
        self._dispersion = 1.0

    def terms(self, remaining: Mask) -> Floats:
        actual, expected, weight = self._terms
        size = weight if self._signed else expected
        telling = remaining & (size > 0)
        if not telling.any():
            return self._terms
        telling &= size >= min(5, np.median(size[telling]))
        if self._signed:
            usual = expected + weight * np.median(divide(actual - expected, weight)[telling])
        else:
            usual = expected * (np.median(divide(actual, expected)[telling]) or 1)
        gaps = divide(actual - usual, np.sqrt(size))[telling]
        floor = 1.0 if self._binomial else 1e-6 * float(np.mean(divide(usual**2, size)[telling]))
        self._dispersion = max(_scale(gaps) ** 2, floor, 1e-300)
        return np.array([actual, usual, weight])

    def gain(self, inside: Floats, outside: Floats) -> Floats:
        return np.asarray(self._fit(inside) / (1 if self._binomial else self._dispersion))

    def test(self, inside: Mask, outside: Mask) -> Verdict:
        own, rest = self._terms[:, inside].sum(1), self._terms[:, outside].sum(1)
        gain = max(float(self._fit(own) + self._fit(rest) - self._fit(own + rest)), 0)
        df = np.inf if self._binomial else max(int((inside | outside).sum()) - 2, 3)
        return Verdict(log_p_of(np.sqrt(gain), self._dispersion, df))

    def movement(self, leaves: Mask) -> float:
        actual, expected, weight = self._raw[:, leaves].sum(1)
        if self._signed:
            return float(divide(actual - expected, weight))
        floor = 0.5 if self._binomial else 1e-9 * (actual + expected) + 1e-300
        return float(np.log((actual + floor) / (expected + floor)))

    def excess(self, inside: Mask, outside: Mask) -> float:
        actual, expected, weight = self._raw[:, inside].sum(1)
        shift = self.movement(outside)
        usual = expected + weight * shift if self._signed else expected * np.exp(shift)
        return float(divide(actual - usual, self._raw[2].sum()))

    def _fit(self, sums: Floats) -> Floats:
        """Twice the log-likelihood gained by letting a set of leaves leave its expected rate."""
        actual, expected, weight = sums
        if self._signed:
            return np.asarray(divide((actual - expected) ** 2, weight))
        actual, expected = np.maximum(actual, 0), np.maximum(expected, 1e-9)
        fit = xlogy(actual, actual / expected)
        if not self._binomial:
            return np.asarray(2 * (fit - actual + expected))
        others = np.maximum(weight - actual, 0)
        return np.asarray(2 * (fit + xlogy(others, others / np.maximum(weight - expected, 1e-9))))
