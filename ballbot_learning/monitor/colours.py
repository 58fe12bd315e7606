"""The colours of all plots: Okabe and Ito's palette, which colour-blind readers can tell apart."""

BLUE, ORANGE, RED, GREY = "#0072b2", "#e69f00", "#d55e00", "#777777"
COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", RED, "#b8a900")
