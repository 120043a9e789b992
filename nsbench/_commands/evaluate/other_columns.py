"""What a log's unused columns show: that visitors return, or that the arm depended on the visitor."""

import dataclasses
import shlex
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from nsbench._commands.evaluate.difference_test import Excesses, excesses_of, reward_sample
from nsbench._commands.evaluate.events import numbered, ratio
from nsbench._commands.evaluate.history import History
from nsbench._commands.evaluate.propensities import why_impossible
from nsbench._commands.evaluate.weighting import correlation_within
from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints
from nsbench._data.columns import Column, quoted
from nsbench._data.labels import is_label_name
from nsbench._data.numbers import Numbers

_FEWEST_VISITORS, _VISITORS_PER_ARM = 30, 5
_STICKINESS = 0.3  # Cohen's kappa, between the arms of two rows of one visitor.
_DESIGN_EFFECT = 1.2
_MOST_SEGMENTS, _MOST_CODES, _BINS = 300, 12, 32
_FALSE_ALARM, _INFORMATION_LEFT = 0.001, 0.1
# Of the best arm's lead. A column of numbers is often a second measure of success, which explains part of it.
_LARGE_SHIFT, _LARGE_SHIFT_BY_NUMBERS = 1 / 3, 2 / 3
_REWARDS_EXPECTED = 10

_VISITORS = (
    "rows with the same {name} keep their arm and have like rewards, so they are not independent. "
    "If it names the visitor, give --unit {word}; if not, --ignore {word}."
)
_PROPENSITIES = (
    "column {name} looks like each row's chance of showing its arm, and it changes the arms' leads. "
    "Give --propensity {word} or, if it is not that, --ignore {word}."
)
_SEGMENTS = "the split between the arms differs by {name}, and that explains much of their difference. "
_IF_TIME = "If it is the time, give --time {word}; if the arm caused it, --ignore {word}."
_IF_KNOWN_BEFORE = (
    "If it was known before the arm was chosen, give each row's chance of its own arm as --propensity, "
    "or evaluate each of its values apart. If the arm caused it, give --ignore {word}."
)


class OtherColumns:
    def __init__(self, history: History, columns: dict[str, Column]) -> None:
        self._history, self._columns = history, columns
        self._sample = reward_sample(history)
        self._leads = excesses_of(history, self._sample).whole()

    def doubts(self) -> Iterator[str]:
        """Each gives a cause and its fix."""
        numbers = {name: self._numbers(column) for name, column in self._columns.items()}
        labels = [name for name, values in numbers.items() if values is None or not (values % 1).any()]
        if name := self._column_of_visitors(labels):
            yield _VISITORS.format(name=quoted(name), word=shlex.quote(name))
        for name, values in numbers.items():
            large = _LARGE_SHIFT if values is None or is_label_name(name) else _LARGE_SHIFT_BY_NUMBERS
            if values is not None and self._are_propensities_that_matter(values):
                yield _PROPENSITIES.format(name=quoted(name), word=shlex.quote(name))
            elif self.explains_the_leads(self._segments(name, values), large):
                is_time = values is not None and is_label_name(name) and self._history.events.time is None
                text = _SEGMENTS + (_IF_TIME if is_time else _IF_KNOWN_BEFORE)
                yield text.format(name=quoted(name), word=shlex.quote(name))

    def explains_the_leads(self, segment: Ints | None, large: float = _LARGE_SHIFT) -> bool:
        """Whether comparing arms only within each segment changes their leads."""
        if segment is None:
            return False
        history = self._history
        cell = numbered(history.stratum, history.events.arm)
        if numbered(cell, segment).max() == cell.max() or self._follows_from_rewards(segment):
            return False
        finer = self._sample._replace(stratum=numbered(history.stratum, segment))
        return self._moves_the_leads(excesses_of(history, finer).whole(), large)

    def _numbers(self, column: Column) -> Floats | None:
        """None for text. A blank is 0."""
        try:
            return Numbers(",").read(column, words=True, blank=0)[self._history.events.row]
        except UsageError:
            return None

    def _codes(self, name: str, blanks_differ: bool = False) -> Ints:
        column, rows = self._columns[name], self._history.events.row
        codes = column.distinct[1]
        return numbered(
            (np.where(column.blank, -1 - np.arange(len(codes)), codes) if blanks_differ else codes)[rows]
        )

    def _column_of_visitors(self, names: list[str]) -> str | None:
        effects = {name: self._design_effect(self._codes(name, blanks_differ=True)) for name in names}
        unit = self._history.events.unit
        allowed_for = 1 if unit is None else self._design_effect(numbered(unit))
        worst = max(effects, key=effects.__getitem__, default=None)
        return worst if worst and effects[worst] > _DESIGN_EFFECT * allowed_for else None

    def _design_effect(self, visitor: Ints) -> float:
        """How many times larger the variance of a lead is, if these are visitors who keep their arms."""
        arm, _, trials, *_ = events = self._history.events
        if (
            not max(_FEWEST_VISITORS, _VISITORS_PER_ARM * len(self._history.arms))
            <= visitor.max() + 1
            < len(arm)
        ):
            return 1.0
        pair = numbered(visitor, arm)
        together, in_all = (np.bincount(group) @ (np.bincount(group) - 1.0) for group in (pair, visitor))
        by_chance = self._history.share.mean()
        if together < in_all * (by_chance + _STICKINESS * (1 - by_chance)):
            return 1.0
        unweighted = dataclasses.replace(self._history, events=events._replace(unit=None, propensity=None))
        estimate, error = correlation_within(reward_sample(unweighted), pair)
        size = np.bincount(pair, trials)
        return 1 + estimate * (size @ size / size.sum() - 1) if estimate > 2 * error else 1.0

    def _segments(self, name: str, values: Floats | None) -> Ints | None:
        """Most numbers, such as a cost or a time on page, follow from the arm, and make no segments."""
        codes, (arm, _, trials, *_) = self._codes(name), self._history.events
        if values is None:
            return codes if codes.max() < _MOST_SEGMENTS else None
        if not is_label_name(name):
            if self._history.events.are_totals:
                return None
            shares = np.bincount(arm, trials) / trials.sum()
            is_one_arms_chance = _are_chances(values) and np.isclose(values.mean(), shares, rtol=0.05).any()
            if codes.max() >= _MOST_CODES and not is_one_arms_chance:
                return None
        return codes if codes.max() < _MOST_SEGMENTS else in_bins(values)

    def _follows_from_rewards(self, segment: Ints) -> bool:
        """As with a step of a funnel: some segment has no rewards at all, or nothing else."""
        events = self._history.events
        paid = np.bincount(segment, events.paid)
        trials = np.bincount(segment, events.trials)
        return any(
            ((count == 0) & (trials * count.sum() / trials.sum() >= _REWARDS_EXPECTED)).any()
            for count in (paid, trials - paid)
        )

    def _are_propensities_that_matter(self, values: Floats) -> bool:
        history = self._history
        if (
            history.events.propensity is not None
            or not _are_chances(values)
            or why_impossible(history, values)
        ):
            return False
        weighted = dataclasses.replace(history, events=history.events._replace(propensity=values))
        return self._moves_the_leads(excesses_of(weighted, reward_sample(weighted)).whole(), _LARGE_SHIFT)

    def _moves_the_leads(self, adjusted: Excesses, large: float) -> bool:
        """Hausman's test, for a shift that is also large beside the leads themselves."""
        (lead, error), (new_lead, new_error) = (
            (ratio(each.excess, each.information), ratio(np.sqrt(each.variance), each.information))
            for each in (self._leads, adjusted)
        )
        shift, shift_error = (
            np.abs(new_lead - lead),
            np.sqrt(np.maximum(new_error**2 - error**2, error**2 / 4)),
        )
        is_clear = shift > -ndtri(_FALSE_ALARM / len(lead)) * shift_error
        is_large = shift > large * np.abs(lead[ratio(lead, error).argmax()])
        return bool(
            (is_clear & is_large & (adjusted.information > _INFORMATION_LEFT * self._leads.information)).any()
        )


def in_bins(values: Floats | Ints) -> Ints:
    return numbered(np.searchsorted(np.quantile(values, np.arange(1, _BINS) / _BINS), values))


def _are_chances(values: Floats) -> bool:
    return bool(0 < values.min() < 1 and values.max() <= 1)
