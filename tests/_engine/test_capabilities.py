import math

from support import make

from nsbench._engine.capabilities import alarm_sources, capabilities
from nsbench.policies import Composed, all_history, new_alarms


class Unmasked:
    def choose(self, tally, t, rng):
        return 0


class Wrapper:
    def __init__(self, inner):
        self.inner = inner

    def select(self, t, rng, available):
        return 0

    def update(self, t, arm, reward):
        pass


class OwnAlarms(Wrapper):
    def alarms_raised(self):
        return []


def test_a_plain_composition():
    has = {name: value for name, value in capabilities(make("ucb1"))._asdict().items() if value}
    assert has == {"is_policy": True, "can_compile": True, "takes_mask": True, "longest_wait": math.inf}


def test_parts_speak_for_the_whole():
    can = capabilities(make("foresight", horizon=70))
    assert (can.has_trace, can.longest_wait, can.extra_cost) == (True, 70, 3000 + 800)
    assert not capabilities(Composed(all_history(2), Unmasked())).takes_mask
    assert not capabilities(object()).is_policy


def test_a_plain_class_answers_for_the_mask_itself():
    can = capabilities(Wrapper(Composed(all_history(2), Unmasked())))
    assert can.takes_mask and not can.can_compile


def test_alarms_come_from_the_outermost_part_that_has_them_two_attributes_deep():
    alarms = new_alarms()
    assert [one is alarms for one in alarm_sources(Wrapper(Wrapper(((alarms,),))))] == [True]
    assert alarm_sources(Wrapper(Wrapper(Wrapper(alarms)))) == []
    assert alarm_sources(policy := OwnAlarms(alarms)) == [policy]
