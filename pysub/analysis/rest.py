"""When a transient has come to rest, so that it may end, or repeat its state without solving for it."""

from pysub.arrays import Records
from pysub.solver.problem import CONDITIONS, Boundary, Problem
from pysub.solver.state import States
from pysub.solver.stepping import NO_REST, Rest

STEADY = 1e-4  # the unsteadiness below which a state is called steady
_UNCHANGING = 1e-7  # that below which no later step would change what the solver resolves
_LARGE_RISE = 1e6  # J/kg


def settled(last_change: float) -> Rest:
    """Return the rest at which a run with no end time stops."""
    return Rest(after=last_change, unsteadiness=0.1 * STEADY)


def unchanging(problem: Problem, boundaries: Records[Boundary], stop: float, fixed_step: float) -> Rest:
    """Return the rest from which fixed steps up to `stop` would change nothing.

    Adapted steps need none, as they grow long by themselves. A flow that follows pressure has none: it may be unstable.
    """
    last = int(boundaries["time"][:-1].searchsorted(stop))
    first, second = boundaries[last - 1], boundaries[last]
    if not fixed_step or problem.follows_pressure(second) or any(first[name] != second[name] for name in CONDITIONS):
        return NO_REST
    # Unsteadiness is measured against the flow, beside which a faintly heated solid's whole transient is small.
    power, ample_power = float(second["power"]), _LARGE_RISE * abs(float(second["flow"]))
    heating = power / ample_power if power < ample_power else 1.0
    after = float(first["time"]) + 2 * fixed_step  # a step's stencil reaches back over two
    return Rest(after=after, unsteadiness=_UNCHANGING * heating)


def ends_at_rest(states: States, rest: Rest) -> bool:
    clock = states.clock[-1]
    return bool(clock["time"] > rest.after and clock["unsteadiness"] < rest.unsteadiness)
