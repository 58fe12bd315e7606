"""The panel as an rqt plugin. It watches the namespace in which rqt runs."""

from typing import Any

from rqt_gui_py.plugin import Plugin

from ballbot_learning.monitor.panel import Panel, give_way


class PanelPlugin(Plugin):
    """Puts a `Panel` into rqt, on the node that rqt spins."""

    def __init__(self, context: Any) -> None:
        super().__init__(context)
        self.setObjectName("BallbotPanelPlugin")
        give_way()
        self._panel = Panel(context.node)
        context.add_widget(self._panel)

    def shutdown_plugin(self) -> None:
        """Stop listening."""
        self._panel.disconnect_from_ros()
