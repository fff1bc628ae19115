import pytest

from trueplan.model.settings import Waiver


@pytest.mark.parametrize(
    ("pattern", "address", "covered"),
    [
        ("t.a", "t.a", True),
        ("t.a", "t.ab", False),
        ("t.a", "txa", False),
        ("t.a", "module.m.t.a", False),
        ("t.a", 't.a["x]y"]', True),
        ("t.a[0]", "t.a[0]", True),
        ("t.a[0]", "t.a[1]", False),
        ("t.a[0]", "t.a0", False),
        ('t.a["dev-*"]', 't.a["dev-1"]', True),
        ("module.m.t.a", 'module.m["x"].t.a[0]', True),
        ("module.m.*", "module.m[2].t.a", True),
        ("module.m.*", "module.more.t.a", False),
        ("module.m[0].t.a", "module.m[0].t.a[3]", True),
        ("module.m[0].t.a", "module.m[1].t.a[3]", False),
        ("module.m", "module.m[0].t.a[3]", False),
        ("*", "", True),
    ],
)
def test_address_patterns(pattern, address, covered):
    waiver = Waiver("lost-child", pattern, "Agreed")
    assert waiver.covers("lost-child", address) is covered
    assert not waiver.covers("lock-conflict", address)
