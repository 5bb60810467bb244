"""The simplest line that describes a series: level, sloping, bent, or with steps in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from agentgraph_lab.analysis.trend.regression import Array, Fit, Series, best_addition

LEAST_POINTS = 6
# A level must hold for this many points, or it is a spike.
SHORTEST = 3
_MOST_BREAKS = 4
_MOST_CANDIDATES = 400
# What a term must take from the deviance. A break pays for its date too.
_PRICE = {"slope": 4.0, "step": 11.0, "bend": 11.0}
# Wandering noise is easily drawn as a few breaks, so a line must also beat a level one by this
# much more for each. It is set by the false alarms in benchmarks/trends.py.
_DOUBT = 4.0
# Another kind of line that scores within this of the best describes the series about as well.
_CLOSE = 3.0

Kind = Literal["slope", "step", "bend"]


class Term(NamedTuple):
    """`at` is the first point of a new level, or the last before a new slope."""

    at: int
    kind: Kind


_SLOPE = Term(0, "slope")


@dataclass(frozen=True)
class Course:
    """`season` holds columns that are allowed for, and are no part of the line."""

    series: Series
    season: Array
    terms: tuple[Term, ...] = ()

    def columns(self, terms: list[Term] | tuple[Term, ...]) -> Array:
        places = self.series.places
        since = (places[:, None] - places[[term.at for term in terms]]) / np.ptp(places)
        return np.where([term.kind == "step" for term in terms], since >= 0, np.maximum(since, 0))

    @cached_property
    def design(self) -> Array:
        return np.column_stack([np.ones(len(self.series)), self.columns(self.terms), self.season])

    @cached_property
    def fit(self) -> Fit:
        return Fit(self.series, self.design)

    @property
    def score(self) -> float:
        return self.fit.deviance + sum(_PRICE[term.kind] for term in self.terms)

    @property
    def line(self) -> Array:
        size = 1 + len(self.terms)
        return self.design[:, :size] @ self.fit.coefficients[:size]

    @property
    def kinds(self) -> set[Kind]:
        return {term.kind for term in self.terms}

    def having(self, *terms: Term) -> "Course":
        return Course(self.series, self.season, tuple(sorted(terms)))

    def stretches(self) -> list[tuple[int, int]]:
        """The first and last point of each straight part. Those at a bend share a point."""
        breaks = [term for term in self.terms if term != _SLOPE]
        edges = [_SLOPE, *breaks, Term(len(self.series), "step")]
        return [(a.at, b.at - (b.kind == "step")) for a, b in pairwise(edges)]

    def slope(self, first: int) -> tuple[float, float, float]:
        """For each bucket, from that point on, with its interval."""
        active = [term.kind != "step" and term.at <= first for term in self.terms]
        return self._estimate(np.array(active) / np.ptp(self.series.places))

    def size(self, step: Term) -> tuple[float, float, float]:
        return self._estimate(np.array([term == step for term in self.terms], dtype=float))

    def p_value(self, term: Term) -> float:
        """Allowing for the number of distinct dates at which a break could have been put."""
        place = 1 + self.terms.index(term)
        tries = {"slope": 1, "step": len(self.series) / 2, "bend": 6}[term.kind]
        return min(1, tries * self.fit.p_value(slice(place, place + 1)))

    def _estimate(self, weights: Array) -> tuple[float, float, float]:
        if not weights.any():
            return 0, np.nan, np.nan
        contrast = np.concatenate([[0], weights, np.zeros(self.season.shape[1])])
        return float(contrast @ self.fit.coefficients), *self.fit.interval(contrast)


def find_course(series: Series, season: Array, alpha: float) -> tuple[Course, Course | None]:
    """The best line whose every term passes its test, and a close rival that tells otherwise."""
    flat = Course(series, season)
    tried = {course.terms: course for course in _candidates(flat)}.values()
    shares = {"slope": alpha / 2, "step": alpha / 4, "bend": alpha / 4}
    passed = [
        course
        for course in tried
        if course.score + _DOUBT * len(set(course.terms) - {_SLOPE}) <= flat.score
        if all(course.p_value(term) < shares[term.kind] for term in course.terms)
    ]
    best = min(passed, key=lambda course: course.score)
    rivals = [
        course
        for course in tried
        if best.terms and course.terms and ("step" in course.kinds) != ("step" in best.kinds)
        if course.score < best.score + _CLOSE and len(course.terms) <= len(best.terms)
    ]
    return best, min(rivals, key=lambda course: course.score, default=None)


def _candidates(flat: Course) -> Iterator[Course]:
    """Breaks are added whether or not they help, since a dip takes two before either does."""
    searches: tuple[tuple[Kind, ...], ...] = (("step",), ("bend",), ("step", "bend"))
    for start in (flat, flat.having(_SLOPE)):
        yield start
        for kinds in searches:
            course = start
            for _ in range(_MOST_BREAKS):
                roomy = len(course.series) - course.design.shape[1] >= LEAST_POINTS
                if not roomy or (term := _best_break(course, kinds)) is None:
                    break
                course = _redated(course.having(*course.terms, term))
                yield course


def _redated(course: Course) -> Course:
    """Each break moved to its best date, given the others."""
    for term in [term for term in course.terms if term != _SLOPE]:
        rest = course.having(*(other for other in course.terms if other != term))
        course = rest.having(*rest.terms, _best_break(rest, (term.kind,)) or term)
    return course


def _best_break(course: Course, kinds: tuple[Kind, ...]) -> Term | None:
    count = len(course.series)
    free = np.ones(count, dtype=bool)
    for at in (0, count, *(term.at for term in course.terms)):
        free[max(at - SHORTEST + 1, 0) : at + SHORTEST] = False
    points = np.flatnonzero(free)

    def best_of(options: list[Term]) -> Term | None:
        place = best_addition(course.series, course.design, course.columns(options))
        return None if place is None else options[place]

    stride = 1 + count // _MOST_CANDIDATES
    rough = best_of([Term(int(at), kind) for kind in kinds for at in points[::stride]])
    if rough is None or stride == 1:
        return rough
    return best_of([Term(int(at), rough.kind) for at in points[abs(points - rough.at) < stride]])
