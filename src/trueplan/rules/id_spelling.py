"""The rule `id-spelling`."""

from collections.abc import Iterable

from trueplan.family.planned import deletions_in
from trueplan.model.change import Action, Change
from trueplan.model.context import Context
from trueplan.model.finding import Finding, Respelled, Severity
from trueplan.model.plan import Plan
from trueplan.model.values import Values, dotted, get
from trueplan.rules.base import KeepingRule, is_own_choice
from trueplan.rules.forcing import forces, spared
from trueplan.rules.provenance import fills
from trueplan.rules.respelling import respellings
from trueplan.rules.scene import Edit, Scene

_PLAN_WITH_TRUEPLAN = "Plan with trueplan, or use the stored spelling in the configuration."
_RESPELL = "trueplan could not keep the stored spelling here. Use it in the configuration."


class IdSpelling(KeepingRule):
    """Keeps the stored spelling of a resource ID.

    Azure ignores letter case in most of an ID, and does not always return it as it was sent. The provider
    compares about a thousand ID attributes exactly, so `Clusters` for `clusters` can replace a resource.

    When a configured ID and the stored one name the same resource, trueplan plans with the stored one. That
    covers letter case, a trailing slash, resource group names, and a role definition with or without its
    scope, at any depth. Other strings, map values, case-sensitive names such as Cosmos DB containers, and
    IDs whose target is being replaced are left alone.
    """

    name = "id-spelling"
    kept = "the stored spelling"

    def edits(self, change: Change, values: Values, scene: Scene) -> list[Edit]:
        return respellings(change, values, scene.deletions)

    def review(self, plan: Plan, context: Context) -> Iterable[Finding]:
        scene = Scene(context.settings, deletions_in(plan, context))
        # The relay has kept what it could. What it left is still worth a word if it replaces something.
        tried = context.has_corrected(self.name)
        for change in plan.changes:
            if not change.is_azurerm or not change.after:
                continue
            if change.action is Action.REPLACE and not is_own_choice(change):
                yield from self._replacement(change, scene, context, tried=tried)
            elif change.action is Action.UPDATE and not tried:
                for edit in self.edits(change, change.after, scene):
                    yield self._finding(change, edit, Severity.WARNING, "is changed", _PLAN_WITH_TRUEPLAN)

    def _replacement(
        self, change: Change, scene: Scene, context: Context, *, tried: bool
    ) -> Iterable[Finding]:
        after = change.after or {}
        if not (edits := self.edits(change, after, scene)):
            return
        alone = spared(change, edits)
        verdict = alone or spared(change, [*edits, *fills(change, after, scene)])
        if verdict is False or (tried and not alone):
            return
        # A plan that reaches the wrapper as a file may have been made with a record against a filled value.
        is_error = not tried and bool(alone or (verdict and not context.wrapped))
        for edit in edits:
            if not change.replace_paths or forces(change, edit.path):
                yield self._finding(
                    change,
                    edit,
                    Severity.ERROR if is_error else Severity.WARNING,
                    "is replaced" if verdict else "may be replaced only",
                    _RESPELL if tried else _PLAN_WITH_TRUEPLAN,
                )

    def _finding(self, change: Change, edit: Edit, severity: Severity, effect: str, remedy: str) -> Finding:
        hidden = change.is_sensitive(edit.path)
        configured = get(change.after, edit.path)
        return Finding(
            self.name,
            severity,
            change.address,
            f"It {effect} because {dotted(edit.path)} is spelled differently, although both spellings name "
            "the same thing in Azure.",
            remedy,
            Respelled(edit.path, None if hidden else edit.value, None if hidden else configured),
        )
