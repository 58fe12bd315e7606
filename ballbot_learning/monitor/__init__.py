"""What the operator sees: plots, the report and the rqt panel."""
