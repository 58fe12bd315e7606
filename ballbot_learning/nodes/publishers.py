"""Finding publishers that must not share a real robot's topics."""

from rclpy.node import Node

from ballbot_learning.wire import topics


def foreign_publishers(node: Node, own_torque_publishers: int) -> str:
    """Name the first topic with a publisher too many. Names prove nothing, so it counts."""
    allowed = {
        topics.TORQUE.name: own_torque_publishers,
        topics.IMU.name: 1,
        topics.CLOCK.name: 0,
        "/clock": 0,
    }
    for name, most in allowed.items():
        if (count := node.count_publishers(name)) > most:
            publishers = node.get_publishers_info_by_topic(name)
            names = sorted(f"{p.node_namespace.rstrip('/')}/{p.node_name}" for p in publishers)
            return (
                f"a foreign publisher on {node.resolve_topic_name(name)}: it has {count} where "
                f"{most} may be ({', '.join(names)})"
            )
    return ""
