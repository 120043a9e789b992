"""What a log's unused columns show: that visitors return, or that the arm depended on the visitor."""

import dataclasses
import re
import shlex
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from nsbench._commands.evaluate.checks.propensities import why_impossible
from nsbench._commands.evaluate.difference_test import Excesses, difference_of, excesses_of, reward_sample
from nsbench._commands.evaluate.log.events import numbered, ratio
from nsbench._commands.evaluate.log.history import History
from nsbench._commands.evaluate.log.weighting import correlation_within
from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints
from nsbench._data.columns import Column, quoted
from nsbench._data.header import name_key
from nsbench._data.labels import is_label_name
from nsbench._data.log_format import is_trials_name
from nsbench._data.numbers import Numbers

_MANY_VISITORS, _VISITORS_PER_ARM = 100, 2
_PART_OF_AN_ARM = re.compile(
    r"\b(ads?|ad ?(set|group)|creative|keyword|campaign|variant|version|banner|headline|sku|item|product)\b"
)
_LARGE_NUMBER = 10_000  # Some IDs have a point in them.
_FULL = 0.75  # Of a table of times, arms and segments.
_STICKINESS = 0.3  # Cohen's kappa, between the arms of two rows of one visitor.
_DESIGN_EFFECT = 1.2
_MOST_SEGMENTS, _MOST_CODES, _BINS = 300, 12, 32
_FALSE_ALARM, _INFORMATION_LEFT = 0.001, 0.1
# Of the best arm's lead. A column of numbers is often a second measure of success, which explains part of it.
_LARGE_SHIFT, _LARGE_SHIFT_BY_NUMBERS = 1 / 3, 2 / 3
_REWARDS_EXPECTED, _MUCH = 10, 0.2

_TRIALS = (
    "each row was taken for one trial, but the rewards look like counts out of {name}. "
    "If they are, give --trials {word}; if not, --ignore {word}."
)
_VISITORS = (
    "rows with the same {name} keep their arm and have like rewards, so they are not independent. "
    "If it names the visitor, or whatever was given an arm, give --unit {word}; if not, --ignore {word}."
)
_PROPENSITIES = (
    "column {name} looks like each row's chance of showing its arm, and it changes the arms' leads. "
    "Give --propensity {word} or, if it is not that, --ignore {word}."
)
_SEGMENTS = "the split between the arms differs by {name}, and that explains much of their difference. "
_IF_TIME = (
    "If it is the time, in dates or numbers, give --time {word}; if the arm caused it, --ignore {word}."
)
_IF_KNOWN_BEFORE = (
    "If it was known before the arm was chosen, evaluate the rows of each of its values apart, or give each "
    "row's chance of its own arm as --propensity. If the arm caused it, give --ignore {word}."
)


class OtherColumns:
    def __init__(self, history: History, columns: dict[str, Column]) -> None:
        self._history, self._columns = history, columns
        self._sample = reward_sample(history)
        self._leads = excesses_of(history, self._sample).whole()

    def doubts(self) -> Iterator[str]:
        """Each gives a cause and its fix."""
        for name, text in self._suspects():
            yield text.format(name=quoted(name), word=shlex.quote(name))

    def _suspects(self) -> Iterator[tuple[str, str]]:
        texts_too = {name: self._numbers(column) for name, column in self._columns.items()}
        numbers = {name: values for name, values in texts_too.items() if values is not None}
        yield from ((name, _TRIALS) for name, values in numbers.items() if self._are_trials(name, values))
        labels = [name for name in texts_too if name not in numbers or _could_be_ids(numbers[name])]
        if visitors := self._column_of_visitors(
            [n for n in labels if not _PART_OF_AN_ARM.search(name_key(n))]
        ):
            yield visitors, _VISITORS
        yield from (
            (name, _PROPENSITIES) for name in numbers if self._are_propensities_that_matter(numbers[name])
        )
        for name, values in texts_too.items():
            large = _LARGE_SHIFT if values is None or is_label_name(name) else _LARGE_SHIFT_BY_NUMBERS
            if self.explains_the_leads(self._segments(name, values), large):
                is_time = is_label_name(name) and self._history.events.time is None
                yield name, _SEGMENTS + (_IF_TIME if is_time else _IF_KNOWN_BEFORE)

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

    def _are_trials(self, name: str, values: Floats) -> bool:
        events = self._history.events
        if events.are_totals or not is_trials_name(name) or events.reward.max() <= 1:
            return False
        return bool(((events.reward % 1 == 0) & (events.reward >= 0) & (events.reward <= values)).all())

    def _column_of_visitors(self, names: list[str]) -> str | None:
        history, codes = self._history, {name: self._codes(name, blanks_differ=True) for name in names}
        effects = {name: self._design_effect(codes[name]) for name in names}
        allowed_for = 1 if history.events.unit is None else self._design_effect(numbered(history.events.unit))
        worst = max(effects, key=effects.__getitem__, default=None)
        if worst is None or effects[worst] <= _DESIGN_EFFECT * allowed_for:
            return None
        if codes[worst].max() >= _MANY_VISITORS:
            return worst
        # A few values may be stores, or just parts of each arm. That matters only if the answer hangs on it.
        grouped = dataclasses.replace(history, events=history.events._replace(unit=codes[worst]))
        return worst if difference_of(history).is_shown and not difference_of(grouped).is_shown else None

    def _design_effect(self, visitor: Ints) -> float:
        """How many times larger the variance of a lead is, if these are visitors who keep their arms."""
        arm, _, trials, *_ = events = self._history.events
        if not _VISITORS_PER_ARM * len(self._history.arms) <= visitor.max() + 1 < len(arm):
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
        if not is_label_name(name) and self._history.events.are_totals:
            cell = numbered(self._history.stratum, arm)
            completes_the_key = (
                numbered(cell, codes).max() + 1 == len(arm) > _FULL * (cell.max() + 1) * codes.max()
            )
            return codes if codes.max() == 1 or completes_the_key else None
        if not is_label_name(name) and codes.max() >= _MOST_CODES:
            shares = np.bincount(arm, trials) / trials.sum()
            if not (_are_chances(values) and np.isclose(values.mean(), shares, rtol=0.05).any()):
                return None  # It is not one arm's chance of being shown, either.
        return codes if codes.max() < _MOST_SEGMENTS else _in_bins(values)

    def _follows_from_rewards(self, segment: Ints) -> bool:
        """As with a step of a funnel: much of the log is in segments with no rewards, or nothing else."""
        events = self._history.events
        paid, trials = np.bincount(segment, events.paid), np.bincount(segment, events.trials)
        return any(
            count[(count == trials) & (trials * (1 - count.sum() / trials.sum()) >= _REWARDS_EXPECTED)].sum()
            > _MUCH * count.sum()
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
        # A thin arm's lead is far from normal.
        events = self._history.events
        needed = _REWARDS_EXPECTED * events.trials.sum() / events.paid.sum()
        is_measured = adjusted.information > np.maximum(_INFORMATION_LEFT * self._leads.information, needed)
        return bool((is_clear & is_large & is_measured).any())


def _in_bins(values: Floats | Ints) -> Ints:
    return numbered(np.searchsorted(np.quantile(values, np.arange(1, _BINS) / _BINS), values))


def _could_be_ids(values: Floats) -> bool:
    return bool(not (values % 1).any() or np.median(values) > _LARGE_NUMBER)


def _are_chances(values: Floats) -> bool:
    return bool(0 < values.min() < 1 and values.max() <= 1)
