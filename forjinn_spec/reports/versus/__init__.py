"""The reports of a run with --versus: a grid of cases by sides."""
