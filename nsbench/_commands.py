"""Policies that nsbench 0.2 pickled name their class here. Loading one then says which version it needs."""

import sys

from nsbench._api import live_policy

sys.modules[f"{__name__}.live_policy"] = live_policy
