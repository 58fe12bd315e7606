"""To and from the messages of driving: goals, velocities, orders and situations."""

import math
from typing import Literal

from geometry_msgs.msg import PoseStamped, Twist

from ballbot_learning import action, msg
from ballbot_learning.driving.goal import Goal
from ballbot_learning.robot.rotation import Vector
from ballbot_learning.robot.state import BallAnglePose
from ballbot_learning.ros.conversions import read_route, route_message
from ballbot_learning.ros.topics import START_FRAME
from ballbot_learning.ros.viewer_messages import Frames
from ballbot_learning.safety.driving import Order, Situation


def read_goal(message: PoseStamped, duration: float, frames: Frames) -> Goal:
    """The goal in a pose. One in an unknown frame is done, with that as its problem."""
    known: dict[str, Literal["start", "odometry", "body"]] = {"": "odometry", START_FRAME: "start"}
    known |= {frames.odometry: "odometry", frames.body: "body"}
    frame, place, q = (
        message.header.frame_id.lstrip("/"),
        message.pose.position,
        message.pose.orientation,
    )
    heading = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
    goal = Goal(place.x, place.y, heading, duration, known.get(frame, "odometry"))
    if frame not in known:
        names = f"{frames.odometry}, {frames.body} or {START_FRAME}"
        goal.end(f"the goal is in the frame {frame[:100]!r}; it must be in {names}")
    return goal


def goal_message(x: float, y: float, heading: float, duration: float = 0.0) -> action.GoTo.Goal:
    """A goal in m and rad from where the robot was armed."""
    goal = action.GoTo.Goal(duration=float(duration))
    goal.pose.header.frame_id, pose = START_FRAME, goal.pose.pose
    pose.position.x, pose.position.y = float(x), float(y)
    pose.orientation.z, pose.orientation.w = math.sin(heading / 2), math.cos(heading / 2)
    return goal


def read_velocity(twist: Twist) -> Vector:
    """Forward, left and turn."""
    return twist.linear.x, twist.linear.y, twist.angular.z


def read_order(message: msg.Order) -> Order:
    """The order in a message."""
    velocity = message.velocity.tolist()
    usable = len(velocity) == 3 and math.isfinite(math.hypot(*velocity))
    motion = velocity if usable else None, read_route(message.route)
    return Order(message.number, message.permit, message.time, *motion)


def order_message(order: Order) -> msg.Order:
    """An order."""
    parts = {"velocity": list(order.velocity or ()), "route": route_message(order.route)}
    return msg.Order(**order._asdict() | parts)


def read_situation(message: msg.Situation) -> Situation:
    """The situation in a message."""
    situation = Situation(*(getattr(message, name) for name in Situation._fields))
    return situation._replace(
        home=BallAnglePose(*message.home.tolist()),
        state=message.state.tolist(),
        reference=message.reference.tolist(),
    )


def write_situation(message: msg.Situation, situation: Situation) -> msg.Situation:
    """Fill a message with a situation, and return it."""
    for name, value in situation._asdict().items():
        if isinstance(value, list | tuple):
            getattr(message, name)[:] = value
        else:
            setattr(message, name, value)
    return message
