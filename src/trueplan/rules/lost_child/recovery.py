"""Puts skipped children back into the state, where an apply ends before their parent is deleted."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from trueplan.analysis.deletions import DeletionAnalysis
from trueplan.analysis.skipped_deletes import goes_with_parent, skipped_in
from trueplan.engine.state import Instance, State
from trueplan.errors import UserError
from trueplan.hooks.command import Command
from trueplan.model.change import Action, Change
from trueplan.model.context import Context
from trueplan.model.plan import Plan
from trueplan.quoting import shell_word
from trueplan.rules.lost_child.imports import Import, ImportsFile, files_in, held_path
from trueplan.rules.lost_child.progress import Progress
from trueplan.words import listed

_IMPORT = "Copy these blocks into a .tf file and apply. Leave out any whose object is gone."


class Recovery:
    """The bookkeeping of skipped deletes for one command: in its plan file, on disk, and in the state."""

    def __init__(self, rule: str, command: Command) -> None:
        self._rule = rule
        self._storage = command.storage
        self._folders = command.folders
        self._tell = command.tell

    def mark(self, plan: Plan, context: Context, file: str) -> None:
        """Keep in a plan that the relay has just made which deletes to skip."""
        if _replaced(plan) and (skipped := skipped_in(context.shared(DeletionAnalysis, plan))):
            self._storage.write_mark(self._rule, [each.address for each in skipped])
            self._say(
                f"apply this plan with `trueplan apply {shell_word(file)}`. The stock engine would delete "
                "each child first, even if its parent's delete is then refused."
            )

    @contextmanager
    def applying(self, plan: Plan, context: Context) -> Iterator[Progress | None]:
        """Surrounds an apply. The settings have no say: a saved plan keeps its promise."""
        if not (replaced := _replaced(plan)):
            yield None
            return
        analysis = context.shared(DeletionAnalysis, plan)
        skipped = self._skipped(analysis)
        corrects = context.corrects(self._rule)
        returning = [*skipped, *(each for each in replaced if corrects and goes_with_parent(each, analysis))]
        progress = Progress(skipped, returning)
        imports = {each: _import_of(each, analysis) for each in skipped}
        with self._with_imports_file(progress, imports) if skipped else nullcontext():
            yield progress if returning else None

    def remind(self, plan: Plan | None) -> None:
        """Name what an earlier apply left out of the state, unless this plan imports it."""
        importing = {each.address for each in plan.changes if each.importing} if plan else set()
        for file in files_in(self._folders):
            if isinstance(file, Path):
                self._say(f"an earlier apply left {file}, which cannot be read. Look at it, then delete it.")
            elif missing := [each for each in self._still_missing(file) if each.address not in importing]:
                self._say(
                    "an earlier apply ended with these resources out of the state, and they may still be in "
                    f"Azure. {_IMPORT} To be told no more, delete {file.path}.",
                    _blocks(missing),
                )

    def tidy(self) -> None:
        """After an apply, remove the files of earlier ones that have served."""
        for file in files_in(self._folders):
            if isinstance(file, ImportsFile):
                self._still_missing(file)

    def _say(self, text: str, blocks: str = "") -> None:
        self._tell(f"{self._rule}: {text}", blocks)

    def _skipped(self, analysis: DeletionAnalysis) -> list[Change]:
        marked = self._storage.read_mark(self._rule)
        if marked is None:
            return skipped_in(analysis)
        addresses = set(marked)
        return [each for each in analysis.plan.changes if each.address in addresses and not each.deposed]

    @contextmanager
    def _with_imports_file(self, progress: Progress, imports: dict[Change, Import]) -> Iterator[None]:
        """The blocks are on disk before the first delete, in case trueplan is killed."""
        earlier = self._storage.planned_from()
        with held_path(self._folders) as path:
            file = ImportsFile(path or Path(), self._storage.workspace, earlier.lineage, [*imports.values()])
            if not (path and _written(file)):
                self._say(
                    "no file can be written here. If this apply is killed, import:", _blocks(file.imports)
                )
            try:
                yield
            finally:
                missing = progress.to_put_back()
                if (failure := self._put_back(missing, earlier)) is None:
                    if path:
                        path.unlink(missing_ok=True)
                else:
                    file = file._replace(imports=[imports[each] for each in missing])
                    also = f" They are also in {path}." if path and _written(file) else ""
                    self._say(
                        "these resources are untouched in Azure, but could not be put back into the state. "
                        f"{failure} {_IMPORT}{also}",
                        _blocks(file.imports),
                    )

    def _put_back(self, children: list[Change], earlier: State) -> str | None:
        """Returns why it failed, if it did."""
        if not children:
            return None
        wanted = {(each.type, each.id) for each in children}
        stored = [each for each in earlier.instances() if (each.type, each.id) in wanted and not each.deposed]

        def absent(state: State) -> list[Instance]:
            # A successor may have the address, under create_before_destroy or after another user's apply.
            addresses = {each.address for each in state.instances() if not each.deposed}
            objects = {(each.type, each.id) for each in state.instances()}
            return [e for e in stored if e.address not in addresses and (e.type, e.id) not in objects]

        try:
            added = self._storage.add(earlier.lineage, absent)
        except UserError as error:
            return error.cause
        if added:
            names = listed((each.address for each in added), 3)
            self._say(f"put back into the state what is still in Azure ({names}).")
        return None

    def _still_missing(self, file: ImportsFile) -> list[Import]:
        """Removes a file that has served."""
        if file.workspace != self._storage.workspace:
            return []
        try:
            state = self._storage.current()
        except UserError:
            return file.imports
        if file.lineage not in (state.lineage, ""):
            return []
        addresses = {each.address for each in state.instances()}
        missing = [
            each for each in file.imports if each.address not in addresses and each.parent in addresses
        ]
        if not missing:
            file.remove_unless_held()
        return missing


def _replaced(plan: Plan) -> list[Change]:
    return [each for each in plan.changes if each.action is Action.REPLACE]


def _import_of(child: Change, analysis: DeletionAnalysis) -> Import:
    loss, around = analysis.losses.of.get(child), analysis.deletions.effects_on(child)
    parent = loss.root.change if loss else around[-1][0].change if around else child
    return Import(child.address, child.id, parent.address)


def _blocks(imports: Iterable[Import]) -> str:
    return "".join(each.block for each in imports)


def _written(file: ImportsFile) -> bool:
    try:
        file.write()
    except OSError:
        return False
    return True
