"""The steps of Gymnasium's classic control environments, for compiled episodes.

Each rounds exactly where Gymnasium's does, so the order of operations and every float32 matter. A step takes its
constants, the state, the action and whether it is the episode's first. It updates the state, and returns the
observation, the reward and whether the episode has ended.
"""

from collections.abc import Callable
from math import cos, nan, pi, sin
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from elude.core.contracts import Floats
from elude.kernels.compiling import stage

Constants = tuple[float, ...]
Outcome = tuple[tuple[float, ...], float, bool]

single: Any = np.float32


@intrinsic
def _squared(_: Any, number: Any) -> Any:
    """Python's `number ** 2`: the C library's `pow`, whose last bit may differ from the product that LLVM prefers."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        kind, name = arguments[0].type, "powf" if number == types.float32 else "pow"
        power = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind, kind]), name)
        power.attributes.add("nobuiltin")
        return builder.call(power, [arguments[0], kind(2)])

    return number(number), generate


@stage
def _clip(value: float, low: float, high: float) -> float:
    value = low if value < low else value
    return high if value > high else value


@stage
def _cart_pole(constants: Constants, state: Floats, action: int, first: bool) -> Outcome:
    gravity, masspole, total_mass, length, polemass_length, force_mag, tau, x_limit, angle_limit = constants
    x, speed, angle, spin = state
    cosine, sine = cos(angle), sin(angle)
    push = ((force_mag if action == 1 else -force_mag) + polemass_length * (spin * spin) * sine) / total_mass
    turning = (gravity * sine - cosine * push) / (length * (4 / 3 - masspole * (cosine * cosine) / total_mass))
    x, speed = x + tau * speed, speed + tau * (push - polemass_length * turning * cosine / total_mass)
    angle, spin = angle + tau * spin, spin + tau * turning
    state[0], state[1], state[2], state[3] = x, speed, angle, spin
    return (x, speed, angle, spin), 1.0, abs(x) > x_limit or abs(angle) > angle_limit


@stage
def _pendulum(constants: Constants, state: Floats, torque: Any, first: bool) -> Outcome:
    weight, leverage, dt, max_speed = constants
    angle, spin = state
    cost = _squared((angle + pi) % (2 * pi) - pi) + 0.1 * _squared(spin) + single(0.001) * _squared(torque)
    spin = _clip(spin + (weight * sin(angle) + single(leverage) * torque) * dt, -max_speed, max_speed)
    angle += spin * dt
    state[0], state[1] = angle, spin
    return (cos(angle), sin(angle), spin), -cost, False


@stage
def _drive(track: Constants, state: Floats, push: float, rounded: Any) -> bool:
    """Moves either mountain car, in the precision of `rounded`, and says whether it has arrived."""
    max_speed, left, right, goal, goal_speed = track
    speed = rounded(_clip(rounded(state[1] + push), rounded(-max_speed), rounded(max_speed)))
    position = _clip(rounded(state[0] + speed), rounded(left), rounded(right))
    state[0], state[1] = position, 0.0 if position == rounded(left) and speed < 0 else speed
    return bool(position >= rounded(goal) and state[1] >= rounded(goal_speed))


@stage
def _mountain_car(constants: Constants, state: Floats, action: int, first: bool) -> Outcome:
    force, gravity = constants[:2]
    arrived = _drive(constants[2:], state, (action - 1) * force + cos(3 * state[0]) * -gravity, np.float64)
    return (state[0], state[1]), -1.0, arrived


@stage
def _continuous_car(constants: Constants, state: Floats, force: Any, first: bool) -> Outcome:
    # Gymnasium starts from a float64 state, and keeps float32 ones after that.
    slope = cos(3 * state[0] if first else np.float64(single(3 * state[0])))
    push = force * single(constants[0]) - single(0.0025 * slope)
    arrived = _drive(constants[1:], state, push, np.float64) if first else _drive(constants[1:], state, push, single)
    state[0], state[1] = single(state[0]), single(state[1])
    return (state[0], state[1]), 100.0 * arrived - _squared(np.float64(force)) * 0.1, arrived


@stage
def _acrobot_rates(links: Constants, state: Floats, ahead: float, rates: Constants, torque: float) -> Constants:
    """The state's derivative after following `rates` for the time `ahead` (Sutton and Barto's equations)."""
    m1, m2, l1, lc1, lc2, inertia, l1_squared, lc1_squared, lc2_squared = links
    angle1, angle2 = state[0] + ahead * rates[0], state[1] + ahead * rates[1]
    spin1, spin2 = state[2] + ahead * rates[2], state[3] + ahead * rates[3]
    cosine, sine = cos(angle2), sin(angle2)
    d1 = m1 * lc1_squared + m2 * (l1_squared + lc2_squared + 2 * l1 * lc2 * cosine) + inertia + inertia
    d2 = m2 * (lc2_squared + l1 * lc2 * cosine) + inertia
    phi2 = m2 * lc2 * 9.8 * cos(angle1 + angle2 - pi / 2)
    swing = -m2 * l1 * lc2 * _squared(spin2) * sine - 2 * m2 * l1 * lc2 * spin2 * spin1 * sine
    phi1 = swing + (m1 * lc1 + m2 * l1) * 9.8 * cos(angle1 - pi / 2) + phi2
    pull = torque + d2 / d1 * phi1 - m2 * l1 * lc2 * _squared(spin1) * sine - phi2
    turning2 = pull / (m2 * lc2_squared + inertia - _squared(d2) / d1)
    return spin1, spin2, -(d2 * turning2 + phi1) / d1, turning2


@stage
def _wrapped(angle: float) -> float:
    while abs(angle) > pi:
        angle -= 2 * pi if angle > 0 else -2 * pi
    return angle


@stage
def _acrobot(constants: Constants, state: Floats, action: int, first: bool) -> Outcome:
    dt, max_spin1, max_spin2 = constants[:3]
    links, torque = constants[3:], action - 1.0
    k1 = _acrobot_rates(links, state, 0.0, (0.0, 0.0, 0.0, 0.0), torque)  # one Runge-Kutta step
    k2 = _acrobot_rates(links, state, dt / 2, k1, torque)
    k3 = _acrobot_rates(links, state, dt / 2, k2, torque)
    k4 = _acrobot_rates(links, state, dt, k3, torque)
    for i in range(4):
        state[i] += dt / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i])
    if abs(state[0]) > 1e7 or abs(state[1]) > 1e7:  # It has blown up, and wrapping might never end.
        return (nan, nan, nan, nan, nan, nan), nan, True
    angle1, angle2 = _wrapped(state[0]), _wrapped(state[1])
    spin1, spin2 = _clip(state[2], -max_spin1, max_spin1), _clip(state[3], -max_spin2, max_spin2)
    state[0], state[1], state[2], state[3] = angle1, angle2, spin1, spin2
    swung_up = -cos(angle1) - cos(angle2 + angle1) > 1
    return (cos(angle1), sin(angle1), cos(angle2), sin(angle2), spin1, spin2), swung_up - 1.0, swung_up


def _cart(env: Any) -> Constants:
    if not (env.total_mass and env.length):  # Gymnasium would divide by 0, and its pole would never fall.
        raise ValueError("the pole needs a length, and it or the cart a mass")
    pole = env.gravity, env.masspole, env.total_mass, env.length, env.polemass_length
    return *pole, env.force_mag, env.tau, env.x_threshold, env.theta_threshold_radians


def _track(env: Any) -> Constants:
    return env.max_speed, env.min_position, env.max_position, env.goal_position, env.goal_velocity


def _links(env: Any) -> Constants:
    lengths = env.LINK_LENGTH_1, env.LINK_COM_POS_1, env.LINK_COM_POS_2
    links = env.LINK_MASS_1, env.LINK_MASS_2, *lengths, env.LINK_MOI, *(length**2 for length in lengths)
    return env.dt, env.MAX_VEL_1, env.MAX_VEL_2, *links


class Physics(NamedTuple):
    step: Callable[..., Outcome]
    constants: Callable[[Any], Constants]
    """Reads them from the environment."""


PHYSICS = {
    "CartPole-v0": Physics(_cart_pole, _cart),
    "CartPole-v1": Physics(_cart_pole, _cart),
    "Pendulum-v1": Physics(_pendulum, lambda e: (3 * e.g / (2 * e.l), 3 / (e.m * e.l**2), e.dt, e.max_speed)),
    "MountainCar-v0": Physics(_mountain_car, lambda env: (env.force, env.gravity, *_track(env))),
    "MountainCarContinuous-v0": Physics(_continuous_car, lambda env: (env.power, *_track(env))),
    "Acrobot-v1": Physics(_acrobot, _links),
}
"""By id, whose version Gymnasium raises whenever an environment's results change."""
NOT_COVERED = ("torque_noise_max", "sutton_barto_reward")
"""If a run turns one of these parameters on, its environment is stepped like any other."""
