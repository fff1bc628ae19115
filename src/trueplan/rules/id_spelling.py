"""The rule `id-spelling`."""

from collections.abc import Iterable

from trueplan.family.planned import deletions_in
from trueplan.model.change import Action, Change
from trueplan.model.context import Context
from trueplan.model.finding import Finding, Respelled, Severity
from trueplan.model.plan import Plan
from trueplan.model.values import Values, dotted, get
from trueplan.rules.base import KeepingRule, is_own_choice
from trueplan.rules.respelling import causes, respellings
from trueplan.rules.scene import Edit, Scene


class IdSpelling(KeepingRule):
    """Keeps the stored spelling of a resource ID.

    Azure ignores letter case in most of an ID, and does not always return it as it was sent. The provider
    compares about a thousand ID attributes exactly, so `Clusters` for `clusters` can replace a resource.

    When a configured ID and the stored one name the same resource, trueplan plans with the stored one. That
    covers letter case, a trailing slash, `resource_group_name`, and a role definition with or without its
    scope, at any depth. Other strings, map values, case-sensitive names such as Cosmos DB containers, and
    IDs whose target is being replaced are left alone.
    """

    name = "id-spelling"
    kept = "the stored spelling"

    def edits(self, change: Change, values: Values, scene: Scene) -> list[Edit]:
        return respellings(change, values, scene.deletions)

    def review(self, plan: Plan, context: Context) -> Iterable[Finding]:
        # In a plan that the relay made, what is left was unknown at the time or has another cause.
        if context.witness and context.corrects(self.name):
            return
        deletions = deletions_in(plan, context)
        for change in plan.changes:
            if change.is_azurerm and change.after and change.action in (Action.UPDATE, Action.REPLACE):
                edits = respellings(change, change.after, deletions)
                if edits and not is_own_choice(change):
                    yield from self._findings(change, edits)

    def _findings(self, change: Change, edits: list[Edit]) -> Iterable[Finding]:
        replaced = change.action is Action.REPLACE
        # A value that is merely unset may be Azure's, which `server-filled` judges.
        if replaced and any(get(change.after, path) for path in causes(change, edits)):
            return
        forcing = {path[0] for path in change.replace_paths}
        for edit in edits:
            # Plans from before Terraform 1.1 may not say what forces a replacement.
            forces = replaced and edit.path[0] in forcing
            if replaced and forcing and not forces:
                continue
            hidden = change.is_sensitive(edit.path)
            configured = get(change.after, edit.path)
            effect = "replaced" if forces else "changed"
            yield Finding(
                self.name,
                Severity.ERROR if forces else Severity.WARNING,
                change.address,
                f"It is {effect} because {dotted(edit.path)} is spelled differently, although both "
                "spellings name the same thing in Azure.",
                "Plan with trueplan, or use the stored spelling in the configuration.",
                Respelled(edit.path, None if hidden else edit.value, None if hidden else configured),
            )
