"""Real processes, and a node with which a test watches and operates them."""

import collections
import contextlib
import json
import math
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from ballbot_learning import action
from ballbot_learning.experiment.config import load
from ballbot_learning.ros import topics
from ballbot_learning.ros.driving_messages import goal_message

ROOT = Path(__file__).resolve().parents[1]
PYTHON = [sys.executable, "-P", "-m"]
BALLBOT = [*PYTHON, "ballbot_learning.cli.main"]


def ballbot(*arguments, fails=False, timeout=300):
    """Run the command to its end, and return its JSON."""
    command = [*BALLBOT, *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
    assert "Traceback" not in done.stderr, done.stderr
    assert bool(done.returncode) == fails, done.stderr
    return json.loads(done.stdout)


def wait_for(condition, timeout=60, why=lambda: ""):
    end = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < end, f"timed out. {why()}"
        time.sleep(0.005)
    return value


def children(process):
    """The process id of each node that a launcher has started, by name."""
    found = {}
    for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split():
        with contextlib.suppress(OSError):
            words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
            if "--ros-args" in words:
                found[Path(words[words.index("--ros-args") - 1]).name] = int(pid)
    return found


def alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@contextlib.contextmanager
def started(*command, log="output.log", **options):
    """A process in a group of its own, which does not outlive the block."""
    with open(log, "a") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def node_command(name, namespace="/", **parameters):
    words = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
    return [
        *PYTHON,
        "ballbot_learning.bringup.start",
        name,
        "--ros-args",
        "-r",
        f"__ns:={namespace}",
        *words,
    ]


class Observer:
    """A node that spins in a thread, and keeps the messages of the topics it watches."""

    def __init__(self, namespace="/", arguments=()):
        self._context = rclpy.Context()
        rclpy.init(
            args=list(arguments),
            context=self._context,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.node = rclpy.create_node("observer", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._clients, self._open = {}, True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._open = False
        self._thread.join()
        self.node.destroy_node()
        self._context.shutdown()

    def _spin(self):
        while self._open:
            self._executor.spin_once(timeout_sec=0.05)

    def watch(self, topic, length=20_000):
        """A growing record of (arrival, message)."""
        kept = collections.deque(maxlen=length)

        def keep(message, info):
            kept.append((info["received_timestamp"] * 1e-9, message))

        self.node.create_subscription(topic.type, topic.name, keep, topic.for_viewer())
        return kept

    def call(self, kind, name, request):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        assert self._clients[name].wait_for_service(30)
        answer = self._clients[name].call_async(request)
        wait_for(answer.done, 10)
        return answer.result()

    def send(self, name):
        return self.call(Trigger, f"supervisor/{name}", Trigger.Request())

    def set(self, node, name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        assert self.call(SetParameters, f"{node}/set_parameters", request).results[0].successful


class Rehearsal(contextlib.ExitStack):
    """`plant hardware`, against a wall-clock simulator that stands in for the drivers."""

    # Test machines are noisy, and the stalls that tests cause are longer than this.
    TOLERANT = "limits: {gap: 0.1}\n"

    def __init__(
        self, *arguments, config=TOLERANT, robot="rezero", plant="rough", launcher=None, drivers=""
    ):
        """`drivers` has settings that the simulator alone gets."""
        super().__init__()
        Path("drivers.yaml").write_text(drivers)
        self.namespace, self.run = f"/robot_{time.time_ns()}", Path("run").resolve()
        Path("rehearsal.yaml").write_text(config)
        files = [ROOT / f"config/{robot}.yaml", Path("rehearsal.yaml").resolve()]
        self.files = list(map(str, files))
        self.observer = self.enter_context(Observer(self.namespace))
        self._status = self.observer.watch(topics.STATUS)
        self.truth = self.observer.watch(topics.TRUTH)
        command_topic = load(files).robot.command_topic
        self.torques = self.observer.watch(topics.TORQUE._replace(name=command_topic))
        self.simulator = self.start("simulator", plant=plant, config=[*self.files, "drivers.yaml"])
        options = ["--plant", "hardware", "--namespace", self.namespace, "--run", self.run]
        command = [
            *BALLBOT,
            "learn",
            *options,
            *(word for file in files for word in ("--config", file)),
        ]
        self.launcher = self.enter_context(
            started(*(launcher(self, files) if launcher else command), *arguments)
        )

    def start(self, name, **parameters):
        parameters.setdefault("config", self.run / "config.yaml")
        return self.enter_context(started(*node_command(name, self.namespace, **parameters)))

    @property
    def status(self):
        return wait_for(lambda: self._status and self._status[-1][1], why=self.log)

    @property
    def upright(self):
        truth = self.truth[-1][1]
        return truth.falls == 0 and abs(truth.state[[0, 2]]).max() < 0.15

    @property
    def summary(self):
        return json.loads((self.run / "summary.json").read_text())

    def log(self):
        return Path("output.log").read_text()

    def until(self, condition, timeout=60):
        return wait_for(condition, timeout, lambda: f"{self.status}\n{self.log()}")

    def insist(self, name):
        """Repeat a request until it is granted."""
        self.until(lambda: self.observer.send(name).success or time.sleep(0.1))

    def in_rollout(self, seconds=0.8):
        """Arm if need be, start, and return this long into the next rollout."""
        if self.status.phase == "disarmed":
            self.insist("arm")
        policies = self.observer.watch(topics.POLICY._replace(latched=False))
        self.insist("start")
        arrival, trial = self.until(lambda: policies and policies[0])
        time.sleep(max(0, arrival + seconds - time.time()))
        return trial.rollout

    def record(self, rollout):
        path = self.run / f"rollouts/{rollout:04}/record.json"
        self.until(path.exists)
        return json.loads(path.read_text())

    def living(self):
        return {name for name, pid in children(self.launcher).items() if alive(pid)}

    def incidents(self):
        files = sorted(self.run.glob("incidents/[0-9]*/incident.json"))
        return [json.loads(file.read_text())["cause"] for file in files]

    def signal(self, name, number):
        os.kill(children(self.launcher)[name], number)

    def balancer(self):
        """Who sends torques that are not zero now: "controller", "supervisor" or "nobody"."""
        controls = self.observer.watch(topics.CONTROL)
        time.sleep(0.5)
        if not any(map(any, self.torques_since(time.time() - 0.1))):
            return "nobody"
        recent = [message for arrival, message in list(controls) if arrival > time.time() - 0.1]
        return "controller" if any(any(step.torque) for step in recent) else "supervisor"

    def torques_since(self, moment):
        return [list(message.data) for arrival, message in list(self.torques) if arrival > moment]


class Drive(Rehearsal):
    """`ballbot drive --plant hardware`, against such a simulator."""

    def __init__(self, *arguments, launcher=None, **options):
        def command(robot, files):
            configs = [word for file in files for word in ("--config", file)]
            return [*BALLBOT, "drive", "--plant=hardware", "--namespace", robot.namespace, *configs]

        super().__init__(*arguments, launcher=launcher or command, **options)
        self._goals = ActionClient(self.observer.node, action.GoTo, topics.GO_TO)

    @property
    def place(self):
        return 0.125 * self.truth[-1][1].state[[6, 8]]

    @property
    def speed(self):
        """The true mean speed of the last half second, in m/s."""
        return math.dist(self.place, 0.125 * self.truth[-100][1].state[[6, 8]]) / 0.5

    def go(self, *goal):
        """Send a goal, and return its handle and its coming result."""
        assert self._goals.wait_for_server(30)
        sent = self._goals.send_goal_async(goal_message(*goal))
        self.until(sent.done)
        return sent.result(), sent.result().get_result_async()

    def outcome(self, result):
        self.until(result.done)
        return result.result()


class Commissioning(contextlib.ExitStack):
    """`ballbot commission` on hardware, with its operator, against a wall-clock simulator."""

    GESTURES = (
        *(
            (rf"degrees {side}", f"tilt_{side}")
            for side in ("forward", "backward", "left", "right")
        ),
        *((rf"Turn wheel {n}", f"turn_wheel_{n}") for n in "123"),
        ("Stand it", "hold"),
        ("", "lift"),
    )

    def __init__(self, files, *truth, plant="rough"):
        super().__init__()
        self.observer = self.enter_context(Observer())
        self.truth = self.observer.watch(topics.TRUTH)
        self._status = self.observer.watch(topics.STATUS)
        simulator = node_command("simulator", plant=plant, config=[*map(str, [*files, *truth])])
        self.enter_context(started(*simulator))
        command = [*BALLBOT, "commission", *(word for file in files for word in ("--config", file))]
        self.process = self.enter_context(
            started(*command, log="guide.log", stdin=subprocess.PIPE, bufsize=0)
        )
        self.said, self._answered = Path("guide.log").read_text, 0

    @property
    def status(self):
        return wait_for(lambda: self._status and self._status[-1][1], why=self.said)

    def until_it_balances(self):
        """Do all that is asked. The wheels of a velocity drive must be wired as by default."""
        gesture, turned = "", 0
        while gesture != "hold":
            request, answer = self._next_request(), ""
            if request.startswith("Type the number"):
                answer = f"{(turned := turned + 1)} 1"
            else:
                gesture = next(name for words, name in self.GESTURES if words in request)
                self.observer.set("simulator", "hands", gesture)
                time.sleep(1.8)
            self.process.stdin.write(f"{answer}\n".encode())
        wait_for(lambda: self.status.phase != "disarmed", why=self.said)

    def finish(self):
        """Take hold of the robot when that is asked for, and return the exit code."""
        assert self._next_request().startswith("Take hold")
        self.observer.set("simulator", "hands", "hold")
        self.process.stdin.write(b"\n")
        return self.process.wait(30)

    def _next_request(self):
        def requests():
            return [line for line in self.said().splitlines() if line.endswith("press Enter.")]

        wait_for(lambda: len(requests()) > self._answered, 150, self.said)
        self._answered += 1
        return requests()[self._answered - 1]
