"""The panel, offscreen, against live nodes; and the report."""

import re
import time

import pytest
from live import Observer, Rehearsal, wait_for
from test_hardware import SHORT


@pytest.mark.wall_clock
def test_the_panel_operates_a_run_and_shows_the_curve_when_opened_late():
    pytest.importorskip("PyQt5")
    from PyQt5.QtCore import Qt
    from PyQt5.QtTest import QTest
    from PyQt5.QtWidgets import QApplication

    from ballbot_learning.monitor.panel import Panel

    application = QApplication.instance() or QApplication([])

    def until(condition):
        wait_for(
            lambda: application.processEvents() or time.sleep(0.02) or condition(), why=robot.log
        )

    def click(panel, name, answer):
        QTest.mouseClick(panel.buttons[name], Qt.LeftButton)
        until(lambda: answer in panel.answer.text())

    with Rehearsal(config=SHORT) as robot, Observer(robot.namespace) as viewer:
        panel = Panel(viewer.node)
        until(lambda: panel.phase.text() == "NO SUPERVISOR")
        until(lambda: panel.reason.text() == "Waiting for arm")
        click(panel, "start", "start is refused: not armed")
        click(panel, "arm", "arm: balancing")
        click(panel, "start", "started")
        until(lambda: panel.phase.text() == "ROLLOUT")
        assert "Loop delay" in panel.health.text()
        until(lambda: panel.conditions.text().startswith("Drives at "))
        click(panel, "pause", "pausing")
        until(lambda: robot.summary["curve"])
        until(
            lambda: (
                max(panel.plots.floor.get_legend_handles_labels()[0][2].get_xdata(), default=0)
                > 0.2
            )
        )
        panel.disconnect_from_ros()

        late = Panel(viewer.node)
        until(lambda: list(late.plots.curve.lines[0].get_ydata()) == robot.summary["curve"])
        until(lambda: len(late.plots.tilt.lines[0].get_ydata()))
        click(late, "cut_torque", "the torque is off")
        until(lambda: late.phase.text() == "DISARMED")
        late.disconnect_from_ros()


def test_the_report_is_one_file_with_the_verdict_first(finished):
    page = (finished / "report.html").read_text()
    assert page.index("the cost went from") < page.index("<img")
    assert [link[:14] for link in re.findall(r'(?:src|href)="([^"]*)', page)] == [
        "data:image/png"
    ] * 2
