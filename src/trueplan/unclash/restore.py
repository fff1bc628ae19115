"""Puts released registrations back, and keeps whatever else has changed in the state since."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from trueplan.engine.state_commands import StateCommands
from trueplan.errors import UserError
from trueplan.unclash import backup
from trueplan.unclash.batch import BatchJob
from trueplan.unclash.outcome import WorkspaceResult, WorkspaceStatus, failure
from trueplan.unclash.state import RegistrationState


def restore_job(
    path: Path, commands_in: Callable[[Path], StateCommands], *, write: bool
) -> BatchJob[WorkspaceResult]:
    try:
        manifest, saved = backup.load(path)
    except UserError as error:
        unreadable = failure(path, "", error)
        return BatchJob(path, "", lambda: unreadable)
    commands = commands_in(Path(manifest.directory))
    return BatchJob(
        commands.directory, manifest.workspace, partial(_restore, commands, manifest, saved, write)
    )


def _restore(
    commands: StateCommands, manifest: backup.Manifest, saved: bytes, write: bool
) -> WorkspaceResult:
    if not commands.directory.is_dir():
        raise UserError(
            "The folder is gone.", "Put the root module's new path into the manifest's `directory`."
        )
    # Most backends create a workspace that is asked for.
    if manifest.workspace not in commands.workspaces():
        raise UserError(
            "The workspace is gone.", "Create it, and use `state push` on the backup's state file."
        )
    earlier, current = RegistrationState(saved), RegistrationState(commands.pull(manifest.workspace))
    if current.lineage != earlier.lineage:
        raise UserError(
            "The workspace holds another state than the one that was backed up (its lineage differs).",
            "See whether the folder is initialised with the same backend.",
        )
    wanted = set(manifest.addresses) - {each.address for each in current.registrations()}
    missing = tuple(each for each in earlier.registrations() if each.address in wanted)
    if not missing:
        return WorkspaceResult(commands.directory, manifest.workspace, WorkspaceStatus.CLEAN)
    if write:
        commands.push(manifest.workspace, current.with_instances(earlier, wanted))
    status = WorkspaceStatus.RESTORED if write else WorkspaceStatus.WOULD_RESTORE
    return WorkspaceResult(commands.directory, manifest.workspace, status, missing)
