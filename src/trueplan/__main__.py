"""`python -m trueplan`."""

from trueplan.cli.main import main

main()
