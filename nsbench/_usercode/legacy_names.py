"""Where earlier releases kept their modules. Users' files name them, and folders' requests hash them."""

_MOVED = {
    "nsbench._commands.evaluate.ab_test": "nsbench._evaluate.simulation.ab_test",
    "nsbench._policies.dual_view": "nsbench.policies.views",
    **{
        f"nsbench._policies.{name}": f"nsbench.policies.rules.{name}"
        for name in ("ucb", "kl_ucb", "thompson", "greedy")
    },
}
_RELEASED = {now: then for then, now in _MOVED.items()}


def present_name(module: str) -> str:
    """Also takes a module of the present package that has moved within it, as `.ucb` in a file's `parts`."""
    then = _as_private(module)
    return _MOVED.get(then) or (
        module.replace("._", ".", 1) if module.startswith(("nsbench._policies", "nsbench._envs")) else module
    )


def released_name(module: str) -> str:
    return _RELEASED.get(module) or _as_private(module)


def _as_private(module: str) -> str:
    return (
        module.replace(".", "._", 1) if module.startswith(("nsbench.policies.", "nsbench.envs.")) else module
    )
