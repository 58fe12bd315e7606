"""The learning methods, behind one ask/tell interface."""
