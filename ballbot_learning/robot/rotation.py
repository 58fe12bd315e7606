"""Unit quaternions (x, y, z, w) on plain tuples.

The estimator needs a dozen of these operations on every sample. Each takes under a microsecond
here and tens in `scipy.spatial.transform`, which the tests use as the truth.
"""

import math

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

ZERO: Vector = (0.0, 0.0, 0.0)
IDENTITY: Quaternion = (0.0, 0.0, 0.0, 1.0)


def multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    """The rotation `b`, then `a`."""
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def inverse(q: Quaternion) -> Quaternion:
    """The opposite rotation."""
    return (-q[0], -q[1], -q[2], q[3])


def normalized(q: Quaternion) -> Quaternion:
    """Scale `q` to unit norm."""
    norm = math.hypot(*q)
    return (q[0] / norm, q[1] / norm, q[2] / norm, q[3] / norm)


def rotate(q: Quaternion, v: Vector) -> Vector:
    """Apply `q` to a vector."""
    x, y, z, w = q
    a, b, c = v
    tx = 2 * (y * c - z * b)
    ty = 2 * (z * a - x * c)
    tz = 2 * (x * b - y * a)
    return (
        a + w * tx + y * tz - z * ty,
        b + w * ty + z * tx - x * tz,
        c + w * tz + x * ty - y * tx,
    )


def exp(v: Vector, scale: float = 1.0) -> Quaternion:
    """The rotation by the rotation vector `scale * v`."""
    norm = math.hypot(*v)
    if norm == 0:
        return IDENTITY
    half = 0.5 * scale * norm
    factor = math.sin(half) / norm
    return (factor * v[0], factor * v[1], factor * v[2], math.cos(half))


def log(q: Quaternion) -> Vector:
    """The shortest rotation vector of `q`."""
    x, y, z, w = q
    norm = math.hypot(x, y, z)
    if norm == 0:
        return ZERO
    factor = math.copysign(2, w) * math.atan2(norm, abs(w)) / norm
    return (factor * x, factor * y, factor * z)


def levelling(up: Vector) -> Vector:
    """The rotation vector that turns the direction `up` onto the z axis by the shortest way."""
    horizontal = math.hypot(up[0], up[1])
    angle = math.atan2(horizontal, up[2])
    if horizontal == 0:
        return (angle, 0.0, 0.0)
    return (angle * up[1] / horizontal, -angle * up[0] / horizontal, 0.0)


def from_angles(roll: float, pitch: float, yaw: float) -> Quaternion:
    """The rotation Rz(yaw) Ry(pitch) Rx(roll)."""
    return multiply(exp((0, 0, yaw)), multiply(exp((0, pitch, 0)), exp((roll, 0, 0))))


def to_angles(q: Quaternion) -> Vector:
    """The roll, pitch and yaw of `q`."""
    x, y, z, w = q
    return (
        math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
        math.asin(max(-1.0, min(1.0, 2 * (w * y - z * x)))),
        math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)),
    )


def cross(a: Vector, b: Vector) -> Vector:
    """The cross product."""
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def add(a: Vector, b: Vector, scale: float = 1.0) -> Vector:
    """The vector `a + scale * b`."""
    return (a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2])


def blend(a: Vector, b: Vector, share: float) -> Vector:
    """Move `a` by `share` of the way to `b`: one step of a low-pass filter."""
    return (
        a[0] + share * (b[0] - a[0]),
        a[1] + share * (b[1] - a[1]),
        a[2] + share * (b[2] - a[2]),
    )
