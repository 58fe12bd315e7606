"""The panel, offscreen, against live nodes."""

import subprocess
import sys
import time

import pytest
from live import Observer, Rehearsal, wait_for
from test_hardware import SHORT


def test_qt_keeps_the_arguments_that_it_reads_for_a_window_under_x11():
    """Offscreen it never reads them, so no other test would see the crash."""
    pytest.importorskip("PyQt5")
    script = "from PyQt5.QtWidgets import *; a = QApplication(['name']); print(*a.arguments())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "name\n"


@pytest.mark.wall_clock
def test_the_panel_operates_a_run_and_shows_the_curve_when_opened_late():
    pytest.importorskip("pyqtgraph")
    from PyQt5.QtCore import QPointF, Qt
    from PyQt5.QtTest import QTest
    from PyQt5.QtWidgets import QApplication

    from ballbot_learning.monitor.panel import Panel

    application = QApplication.instance() or QApplication([])

    def until(condition):
        wait_for(
            lambda: application.processEvents() or time.sleep(0.02) or condition(), why=robot.log
        )

    def enabled(panel):
        return {name for name, button in panel.buttons.items() if button.isEnabled()}

    def click(panel, name, answer):
        QTest.mouseClick(panel.buttons[name], Qt.LeftButton)
        until(lambda: answer in panel.answer.text())

    with Rehearsal(config=SHORT) as robot, Observer(robot.namespace) as viewer:
        panel = Panel(viewer.node)
        assert (panel.phase.text(), enabled(panel)) == ("NO SUPERVISOR", {"abort", "cut_torque"})
        until(lambda: enabled(panel) == {"arm", "cut_torque"})
        assert panel.reason.text() == "Waiting for arm"
        click(panel, "arm", "arm: balancing")
        until(lambda: enabled(panel) == {"start", "abort", "anchor", "cut_torque"})
        click(panel, "start", "started")
        until(lambda: panel.phase.text() == "ROLLOUT")
        assert "Loop delay" in panel.health.text()
        until(lambda: panel.conditions.text().startswith("Drives at "))
        until(lambda: max(panel.plots.path.getData()[0], default=0) > 0.1)
        click(panel, "pause", "pausing")
        until(lambda: robot.summary["curve"])
        panel.disconnect_from_ros()

        late = Panel(viewer.node)
        late.resize(1000, 700)
        late.show()
        until(lambda: late.plots.costs.yData is not None and len(late.plots.lean.getData()[0]))
        assert list(late.plots.costs.yData) == robot.summary["curve"]
        spot = late.plots.mapFromScene(late.plots.floor.vb.mapViewToScene(QPointF(0.4, 0.3)))
        QTest.mouseClick(late.plots.viewport(), Qt.LeftButton, pos=spot)
        until(lambda: late.answer.text().startswith("Arrived"))
        assert 0.125 * robot.truth[-1][1].state[[6, 8]] == pytest.approx([0.4, 0.3], abs=0.06)
        click(late, "cut_torque", "the torque is off")
        until(lambda: late.phase.text() == "DISARMED")
        late.disconnect_from_ros()

    with Observer("/replay") as viewer:
        panel = Panel(viewer.node)
        assert panel.phase.text() == "REPLAY"
        assert all(button.isHidden() for button in panel.buttons.values())
        panel.disconnect_from_ros()
