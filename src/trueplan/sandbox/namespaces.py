"""Which resource provider namespaces and preview features each subscription has registered."""

from pathlib import Path

from trueplan.azure.ids import fold
from trueplan.sandbox.messages import ArmError


class Namespaces:
    """Every namespace starts registered in every subscription, and no feature does."""

    def __init__(self) -> None:
        # Those that azurerm has a resource type in or registers, in Azure's spelling.
        listed = Path(__file__).with_name("namespaces.txt").read_text(encoding="utf-8").split()
        self._spellings = {fold(name): name for name in listed}
        self._unregistered: set[tuple[str, str]] = set()
        self._features: dict[tuple[str, str], dict[str, tuple[str, str]]] = {}

    def names(self) -> list[str]:
        return list(self._spellings.values())

    def spelling(self, namespace: str) -> str:
        try:
            return self._spellings[fold(namespace)]
        except KeyError:
            message = f"The resource namespace '{namespace}' is invalid."
            raise ArmError(404, "InvalidResourceNamespace", message) from None

    def is_registered(self, subscription: str, namespace: str) -> bool:
        return (fold(subscription), fold(namespace)) not in self._unregistered

    def set_registered(self, subscription: str, namespace: str, registered: bool) -> None:
        self._spellings.setdefault(fold(namespace), namespace)
        change = self._unregistered.discard if registered else self._unregistered.add
        change((fold(subscription), fold(namespace)))

    def features(self, subscription: str, namespace: str) -> dict[str, str]:
        """The state of each feature that was ever set, by name."""
        return dict(self._features.get((fold(subscription), fold(namespace)), {}).values())

    def set_feature(self, subscription: str, namespace: str, feature: str, state: str) -> None:
        self._features.setdefault((fold(subscription), fold(namespace)), {})[fold(feature)] = (feature, state)
