"""Whether to trust the setup, the cases and the judge: `doctor`, `coverage`, `weak` and `calibrate`."""
