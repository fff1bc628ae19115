"""One file for each Azure service. See `trueplan.emulator.behaviour`."""
