"""The benchmark runs and reports. Its figures are not judged here."""

from trueplan.cli import benchmark


def test_both_sides_are_measured_and_trueplan_has_no_more_providers(capsys):
    assert benchmark.run(["10", "--runs", "1"]) == 0

    name, runs, stock, ours, *_, providers = capsys.readouterr().out.splitlines()[-1].strip("| ").split(" | ")
    assert (name, runs) == ("10", "1")
    assert stock.endswith(" s") and ours.endswith(" s")
    assert providers == "1 / 1"
