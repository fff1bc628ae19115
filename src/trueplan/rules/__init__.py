"""The rules, in the order of their findings. Each is pure: values in, corrections and findings out."""

from trueplan.rules.base import Rule
from trueplan.rules.blocked_delete import BlockedDelete
from trueplan.rules.hidden_operation import HiddenOperation
from trueplan.rules.id_spelling import IdSpelling
from trueplan.rules.lock_conflict import LockConflict
from trueplan.rules.lost_child import LostChild
from trueplan.rules.needless_delete import NeedlessDelete
from trueplan.rules.registration_clash import RegistrationClash
from trueplan.rules.server_filled import ServerFilled
from trueplan.rules.unregistered_namespace import UnregisteredNamespace

RULES: tuple[Rule, ...] = (
    LostChild(),
    NeedlessDelete(),
    IdSpelling(),
    ServerFilled(),
    RegistrationClash(),
    HiddenOperation(),
    LockConflict(),
    BlockedDelete(),
    UnregisteredNamespace(),
)
