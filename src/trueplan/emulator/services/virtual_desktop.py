"""Azure Virtual Desktop."""

from trueplan.emulator.behaviour import Behaviour


class Desktop(Behaviour):
    type = "Microsoft.DesktopVirtualization/applicationGroups/desktops"
    singletons = ("sessiondesktop",)
