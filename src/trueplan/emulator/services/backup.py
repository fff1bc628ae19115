"""Recovery Services vaults and backup vaults."""

from typing import ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.messages import ArmError, Json
from trueplan.emulator.paths import type_of


class RecoveryVault(Behaviour):
    type = "Microsoft.RecoveryServices/vaults"

    def delete(self, cloud: Cloud, resource: Json) -> None:
        below = cloud.store.below(f"{resource['id']}/backupFabrics")
        if any(type_of(each["id"]).endswith(("/protectioncontainers", "/protecteditems")) for each in below):
            message = (
                "Recovery Services Vault cannot be deleted as there are existing resources within the vault."
            )
            raise ArmError(400, "BMSUserErrorVaultDeletionNotAllowed", message)


class BackupInstance(Behaviour):
    type = "Microsoft.DataProtection/backupVaults/backupInstances"
    defaults: ClassVar[Json] = {
        "properties": {
            "currentProtectionState": "ProtectionConfigured",
            "protectionStatus": {"status": "ProtectionConfigured"},
        }
    }
