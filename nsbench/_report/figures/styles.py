"""The colour, dashes and marker of each policy's line.

They follow from its label, and not from its rank or its company, so they are the same in every figure.
"""

import itertools
import zlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from matplotlib.colors import is_color_like

from nsbench._common.errors import UsageError, unknown
from nsbench._common.labels import is_tuned, split_label, untuned_stem
from nsbench._report.figures.theme import COLOURS, DASHES, MUTED

Styles = dict[str, dict[str, Any]]  # Arguments of `Axes.plot`, by label.

# Ten to a round of the colours, so that policies which are often compared differ in colour. Add at the end.
_BUILT_IN = """
auto uep sw_ucb discounted_ucb ucb1 thompson glr_klucb m_ucb cusum_ucb foresight
fdsw_ucb_max fdsw_ucb_min beta_swts discounted_ts fdsw_ts kl_ucb fdsw_ucb_mean exp3s sw_klucb cusum_klucb
page_hinkley_ucb dab_klucb uep_smoothing uep_recency rexp3 active_ptw epsilon_greedy uniform sw_lb_sda exp3
fdsw_ucb changepoint_ts ads_ts adr_ts gamma_swgts moss qcd_plus fdsw_ucb_adaptive adswitch master
ucb_tuned variance_ucb ads_kl_ucb adaptive_window_ucb change_point_ucb eff_raw_ucb bob ar2 kalman_ts
predictive_sampling softmax gradient_bandit optimistic_init explore_then_commit adaptive_greedy
adaptive_epsilon_greedy best_fixed_arm hourly_ts auto_context restart_oracle
lin_ucb d_lin_ucb sw_lin_ucb weighted_lin_ucb restart_lin_ucb lin_ts d_lin_ts r_ed_ucb
"""
_PLACES = {name: place for place, name in enumerate(_BUILT_IN.split())}
_BUILT_IN_COLOURS = (*COLOURS, "#999933", "#882255")
# No built-in policy has these, so a new one stands out from its rivals.
_OTHER_COLOURS = ("#005f60", "#e6007e", "#8a2be2", "#66bb00", "#111111", "#a50f15", "#c9b100")
_MARKERS, _ORACLE_MARKERS = "os^DvPX", "x+1234|"
_TUNED_SHIFT = 3
_Look = tuple[str, int, int]  # A colour, and a place among the dashes and among the markers.


def policy_styles(
    labels: Iterable[str], oracles: Collection[str] = (), colours: Mapping[str, str] = {}
) -> Styles:
    """A tuned policy has the colour of its defaults. The settings of a sweep take colours in turn.

    `colours` are the user's, by label or by the policy that a label is a form of.
    """
    labels = list(dict.fromkeys(labels))
    looks: dict[str, _Look] = {}
    # A label whose look is taken gives way, so those with a look of their own go first.
    for label in sorted(labels, key=lambda label: (bool(split_label(label)[1]), _order(label))):
        looks[label] = _free_look(label, _turn(label, labels), looks.values())
    return {label: _style(looks[label], label in oracles, _chosen(label, colours)) for label in labels}


def require_fit(colours: Mapping[str, str], labels: Collection[str]) -> None:
    known = {name for label in labels for name in _names(label)}
    for label, colour in colours.items():
        if label not in known:
            raise unknown("policy for --color,", label, known)
        if not is_color_like(colour):
            raise UsageError(
                f"--color {label}: '{colour}' is no colour. Write a name, or one like '#d55e00'."
            )


def _order(label: str) -> tuple[int, str]:
    return _PLACES.get(untuned_stem(label), len(_PLACES)), label


def _turn(label: str, labels: list[str]) -> int:
    """A swept setting's place in its sweep, from 1."""
    stem, swept = split_label(label)
    siblings = (other for other in labels if other.startswith(f"{stem}["))
    return 1 + list(siblings).index(label) if swept else 0


def _free_look(label: str, turn: int, taken: Collection[_Look]) -> _Look:
    stem = untuned_stem(label)
    palette = _BUILT_IN_COLOURS if stem in _PLACES else _OTHER_COLOURS
    place = _PLACES.get(stem, zlib.crc32(stem.encode(errors="replace")))
    colour = palette[(place + turn) % len(palette)]
    dashes = place + turn + _TUNED_SHIFT * is_tuned(label)
    marker = (place if stem in _PLACES else place // len(palette)) + _TUNED_SHIFT * is_tuned(label)
    shifts = itertools.product(range(len(_MARKERS)), range(len(DASHES)))
    looks = [(colour, (dashes + d) % len(DASHES), (marker + m) % len(_MARKERS)) for m, d in shifts]
    return next((look for look in looks if look not in taken), looks[0])


def _names(label: str) -> tuple[str, ...]:
    return label, split_label(label)[0], untuned_stem(label)


def _chosen(label: str, colours: Mapping[str, str]) -> str | None:
    return next((colours[name] for name in _names(label) if name in colours), None)


def _style(look: _Look, is_oracle: bool, chosen: str | None) -> dict[str, Any]:
    colour, dashes, marker = look
    return {
        "color": chosen or (MUTED if is_oracle else colour),
        "linestyle": DASHES[dashes],
        "marker": (_ORACLE_MARKERS if is_oracle else _MARKERS)[marker],
        "markersize": 4.5,
        "markeredgewidth": 0.8 if is_oracle else 0,
        "markevery": (0.04 + 0.025 * marker, 0.2),  # Staggered, for lines that lie on one another.
    }
