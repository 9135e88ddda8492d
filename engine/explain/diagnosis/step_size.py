"""Rules for a learning rate, or an L2 penalty, that does not suit the network."""

from math import log

from ..units import layer_names
from .evidence import Evidence
from .finding import Cause, Finding
from .pilot import CLIFF

OFF, FAR_OFF = 2.5, 9
"""A rate this many times above or below the suited one is suspect."""
L2_COST = 0.05
USUAL_L2, HARMLESS_L2, HEAVY_L2, CRUSHING_L2 = 1e-4, 3e-4, 0.003, 0.1
MOSTLY_DEAD, ENOUGH_IMAGES = 0.6, 32
"""On fewer images than this, many a living unit would happen to put out only 0."""


def crushing_l2(case: Evidence) -> Finding | None:
    """L2 that does harm even at the rate that suits, or is much further off than the rate."""
    l2, rate = case.config.l2, max(case.rates)
    if l2 <= HARMLESS_L2 or not case.failing:
        return None
    with_l2, without = (
        case.pilot.accuracy(case.suited_rate, each) if case.pilot else 0 for each in (l2, 0)
    )
    off = max(_above(case), _below(case))
    crushing = l2 >= CRUSHING_L2 and off < FAR_OFF * OFF
    heavy = l2 >= HEAVY_L2 and off < 1.5 * OFF and case.accuracy > case.beyond_chance(0.5)
    if without - with_l2 < L2_COST and not crushing and (case.diverged or not heavy):
        return None
    evidence = f"L2 of {l2:g} drags the weights towards 0."
    if case.pilot and without - with_l2 >= L2_COST:
        evidence += (
            f" In a pilot run of {case.pilot.steps} steps, the same network got {with_l2:.0%} "
            f"right with it, and {without:.0%} without."
        )
    if case.diverged and case.config.optimizer == "sgd" and rate * l2 > 1:
        evidence += f" L2 alone multiplies every weight by {1 - 2 * rate * l2:.3g} a step."
    return _retuned(case, "Too much regularisation", "too much L2", evidence)


def rate_too_high(case: Evidence) -> Finding | None:
    if not (case.diverged or (case.failing and _too_high(case))):
        return None
    rate = max(case.rates)
    if case.diverged:
        fault, evidence = "Diverged", f"Steps at a learning rate of {rate:g} were too large."
    elif dead := dead_layer(case):
        fault, evidence = "Dead units", f"{dead} Steps at a rate of {rate:g} threw them there."
    else:
        fault = "Steps too large"
        evidence = (
            f"At a learning rate of {rate:g} the weights overshoot: JCE is {case.jce:.3g}, and "
            f"{case.scores}."
        )
    return _retuned(case, fault, "rate too high", evidence)


def rate_too_low(case: Evidence) -> Finding | None:
    if not case.failing or _below(case) < FAR_OFF:
        return None
    evidence = f"At a learning rate of {min(case.rates):g} the weights crawl: {case.scores}."
    return _retuned(case, "Steps too small", "rate too low", evidence)


def slow_l2(case: Evidence) -> Finding | None:
    """L2 whose harm takes longer to show than a pilot lasts."""
    if case.config.l2 < HEAVY_L2 or not case.failing:
        return None
    evidence = f"L2 of {case.config.l2:g} keeps the weights too small to fit: {case.scores}."
    return _retuned(case, "Too much regularisation", "too much L2", evidence)


def dead_layer(case: Evidence) -> str:
    """A sentence on the layer with the most dead units, if most of them are."""
    layer, share = max(case.end.dead.items(), key=lambda item: item[1], default=(0, 0.0))
    if share < MOSTLY_DEAD or case.end.images < ENOUGH_IMAGES:
        return ""
    return (
        f"In layer {layer_names(case.run.network)[layer]}, {share:.0%} of the units put out 0 for "
        f"every {case.run.record.dataset.example} tried ({case.start.dead[layer]:.0%} did at the "
        "start), so they have stopped learning."
    )


def _too_high(case: Evidence) -> bool:
    """Of rates on both sides of the suited one, the one that learns less is to blame."""
    if case.pilot and min(_above(case), _below(case)) > OFF:
        return case.pilot.accuracy(max(case.rates)) <= case.pilot.accuracy(min(case.rates))
    return _above(case) > max(OFF, _below(case))


def _above(case: Evidence) -> float:
    return max(case.rates) / case.suited_rate


def _below(case: Evidence) -> float:
    return case.suited_rate / min(case.rates)


def _pilot_result(case: Evidence, rate: float) -> str:
    if not case.pilot:
        return f" A usual rate for {case.config.optimizer} is {case.suited_rate:g}."
    return (
        f" In a pilot run of just {case.pilot.steps} steps at {rate:g}, the same network "
        f"got {case.pilot.accuracy(rate):.0%} right."
    )


def _retuned(case: Evidence, fault: str, cause: Cause, evidence: str) -> Finding:
    """Mends the rate and L2 together, since either fault would hide the other's cure."""
    rate = _sound_rate(case, cause)
    l2 = case.config.l2 if case.config.l2 <= HARMLESS_L2 else USUAL_L2
    changes = [f"a learning rate of {rate:g}"] if {rate} != set(case.rates) else []
    schedule = case.config.schedule
    if case.pilot and schedule == "constant" and rate not in case.rates:
        schedule = case.pilot.config.schedule  # the rate was only seen to work with a slow ending
        changes.append(f"a {schedule} schedule")
    changes += [f"L2 of {l2:g}"] if l2 != case.config.l2 else []
    remedy = f"Use {' and '.join(changes)}"
    evidence += "" if cause == "too much L2" else _pilot_result(case, rate)
    return case.finding(
        fault, cause, evidence, remedy, learning_rate=rate, l2=l2, schedule=schedule
    )


def _sound_rate(case: Evidence, cause: Cause) -> float:
    """One of the run's own rates that is near the suited one and not to blame, or else that."""
    suited, own = case.suited_rate, set(case.rates)
    if cause == "rate too high":
        own.remove(max(own))
        suited = min(suited, float(f"{max(case.rates) / 3:.1g}"))
    elif cause == "rate too low":
        own.remove(min(own))
    reach = log(11 if len(set(case.rates)) > 1 else OFF)  # going back needs less proof
    near = [rate for rate in own if abs(log(rate / suited)) < reach]
    if pilot := case.pilot:
        near = [rate for rate in near if pilot.accuracy(rate) > pilot.accuracy(suited) - CLIFF]
    return min(near, key=lambda rate: abs(log(rate / suited)), default=suited)
