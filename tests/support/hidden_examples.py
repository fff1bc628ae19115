"""Updates that set off each entry of hidden_operations.toml, and near misses that do not."""

from dataclasses import dataclass, field
from typing import Any

from trueplan.model.provider import Version
from trueplan.model.values import UNKNOWN, Values

PARENT = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/A.B/parents/parent"
ID = f"{PARENT}/things/thing"
WILL, MAY, QUIET = "will", "may", "quiet"


@dataclass
class Example:
    """An update. Keys may be dotted, for an attribute in a single block."""

    outcome: str
    edits: dict[str, tuple[Any, Any]]
    same: Values = field(default_factory=dict)
    deletes: tuple[str, ...] = ()  # Relative to the resource's ID, unless they start with PARENT.
    features: Values | None = field(default_factory=dict)  # None: the provider block is not known.
    version: Version | None = (4, 74, 0)
    holder: tuple[str, Values] | None = None  # The type and values of another resource in the plan.

    def values(self, side: int) -> Values:
        """The values before (0) or after (1)."""
        return nested({"id": ID, "name": "thing"} | self.same | {k: v[side] for k, v in self.edits.items()})


def nested(flat: Values) -> Values:
    values: Values = {}
    for dotted, value in flat.items():
        *blocks, name = dotted.split(".")
        holder = values
        for block in blocks:
            holder = holder.setdefault(block, [{}])[0]
        holder[name] = value
    return values


def named(*names: str, **rest: Any) -> list[Values]:
    return [{"name": name, **rest} for name in names]


def regions(*names: str) -> list[Values]:
    return [{"location": name, "failover_priority": index} for index, name in enumerate(names)]


def replica(location: Any, zoned: Any = False, **rest: Any) -> Values:
    return {"location": location, "zone_redundancy_enabled": zoned, **rest}


def inline(attribute: str, holder_type: str, segment: str) -> list[Example]:
    holder = (holder_type, {"id": f"{ID}/{segment}/theirs".upper()})
    return [
        Example(WILL, {attribute: (named("ours", "theirs"), named("ours"))}, holder=holder),
        Example(MAY, {attribute: (named("ours", "theirs"), named("theirs"))}, holder=holder),
        Example(MAY, {attribute: (named("theirs"), UNKNOWN)}, holder=holder),
        Example(QUIET, {attribute: (named("ours"), named("new", "OURS", edited=True))}),
    ]


def removal(attribute: str, *deletes: str, value: Any = None) -> list[Example]:
    value = value or named("a")
    return [
        Example(WILL, {attribute: (value, None)}, deletes=deletes),
        Example(MAY, {attribute: (value, UNKNOWN)}, deletes=deletes),
        Example(QUIET, {attribute: (None, value)}),
    ]


AB = ("a", "b")
ON = (False, True)
TAGS = {"tags": ({}, {"a": "b"})}
BLOCK = named("a")

POOL = {"temporary_name_for_rotation": "temp"}
SYSTEM = {"default_node_pool.name": "system", "default_node_pool.temporary_name_for_rotation": "temp"}
SYSTEM_POOL = ("/agentPools/system",)
ENTRA = "azure_active_directory_role_based_access_control"
EPHEMERAL = {"os_disk.diff_disk_settings.option": "Local"}
CAPABILITIES = [{"ultra_ssd_enabled": False, "hibernation_enabled": False}]
ATTACHED = ("azurerm_virtual_machine_data_disk_attachment", {"managed_disk_id": ID.lower()})
GROWN = {"disk_size_gb": (32, 64)}
PAST_4_TIB = {"disk_size_gb": (4095, 4096)}
NO_LIVE_RESIZE = {"managed_disk.expand_without_downtime": False}
MANUAL = {"upgrade_mode": "Manual", "instances": 2}
LATEST = {"upgrade_mode": "Automatic", "source_image_reference.version": "latest"}
NO_ROLL = {"virtual_machine_scale_set.roll_instances_when_required": False}
NO_REIMAGE = {"virtual_machine_scale_set.reimage_on_manual_upgrade": False}
NO_RESTART = {"postgresql_flexible_server.restart_server_on_configuration_value_change": False}
GROUP = {"private_dns_zone_group.name": "old"}
ZONE_IDS = "private_dns_zone_group.private_dns_zone_ids"
OLD_GROUP = ("/privateDnsZoneGroups/old",)
STANDBY = "high_availability.standby_availability_zone"
SWAP = {"zone": ("1", "2"), STANDBY: ("2", "1")}
POLICY = {"object_id": "o", "application_id": ""}
APP_POLICY = {"object_id": "o", "application_id": "app"}
POLICY_HOLDER = ("azurerm_key_vault_access_policy", {"id": f"{ID}/objectId/o"})
DATABASE = ("/databases/default",)
REPLICA = ("/replications/northeurope",)
JOB = {"schedule_name": "a", "parameters": {"x": "1", "y": "2"}, "job_schedule_id": "guid"}
ENTRA_ONLY = "azuread_administrator.azuread_authentication_only"

EXAMPLES: dict[str, list[Example]] = {
    "node-pool-rotation": [
        Example(WILL, {"vm_size": AB}, POOL, ("",)),
        Example(WILL, {"vm_size": AB}, {"temporary_name_for_rotation": UNKNOWN}, ("",)),
        Example(WILL, {"vm_size": AB}),
        Example(MAY, {"vnet_subnet_id": ("a", UNKNOWN)}, POOL, ("",)),
        Example(WILL, {"os_sku": ("Windows2019", "Windows2022")}, POOL, ("",)),
        Example(QUIET, {"os_sku": ("Ubuntu", "AzureLinux3")}, POOL),
        Example(QUIET, {"zones": (["1", "2"], ["2", "1"]), "snapshot_id": ("", None), "node_count": (1, 2)}),
    ],
    "default-pool-rotation": [
        Example(WILL, {"default_node_pool.vm_size": AB}, SYSTEM, SYSTEM_POOL),
        Example(WILL, {"default_node_pool.vm_size": AB}, {"default_node_pool.name": "system"}),
        Example(WILL, {"default_node_pool.name": ("temp", "system")}, SYSTEM, ("/agentPools/temp",)),
        Example(
            WILL, {"default_node_pool.enable_host_encryption": ON}, SYSTEM, SYSTEM_POOL, version=(3, 62, 1)
        ),
        Example(WILL, {"default_node_pool.os_sku": ("Mariner", "AzureLinux")}, SYSTEM, SYSTEM_POOL),
        Example(QUIET, {"default_node_pool.os_sku": ("Ubuntu", "AzureLinux")}, SYSTEM, version=None),
        Example(
            WILL, {"default_node_pool.node_taints": ([], ["a"])}, SYSTEM, SYSTEM_POOL, version=(3, 85, 0)
        ),
        Example(QUIET, {"default_node_pool.node_taints": ([], ["a"])}, SYSTEM, version=(3, 86, 0)),
        Example(QUIET, {"default_node_pool.node_count": (1, 2)}, SYSTEM),
    ],
    "cluster-service-principal-reset": [
        Example(WILL, {"service_principal.client_secret": AB}),
        Example(QUIET, {"service_principal": (BLOCK, []), "identity": ([], BLOCK)}),
    ],
    "cluster-entra-reset": [
        Example(WILL, {ENTRA: (BLOCK, [])}),
        Example(QUIET, {ENTRA: (BLOCK, [])}, version=(4, 52, 0)),
        Example(QUIET, {f"{ENTRA}.tenant_id": AB}),
        Example(WILL, {f"{ENTRA}.tenant_id": AB}, version=(3, 62, 1)),
        Example(QUIET, {f"{ENTRA}.tenant_id": AB}, {f"{ENTRA}.managed": True}, version=(3, 62, 1)),
    ],
    "vm-stop": [
        Example(WILL, {"size": AB}, EPHEMERAL),
        Example(WILL, {"os_disk.caching": AB}),
        Example(WILL, {"network_interface_ids": (["a", "b"], ["b", "a"])}),
        Example(MAY, {"network_interface_ids": (["a"], [UNKNOWN])}),
        Example(WILL, {"network_interface_ids": (["a"], ["a", UNKNOWN])}),
        Example(WILL, {"dedicated_host_id": AB}),
        Example(QUIET, {"dedicated_host_id": AB}, EPHEMERAL),
        Example(WILL, {"additional_capabilities": ([], CAPABILITIES)}),
        Example(WILL, {"additional_capabilities.ultra_ssd_enabled": ON}),
        Example(QUIET, {"additional_capabilities": (CAPABILITIES, [])}),
        Example(QUIET, {"additional_capabilities.hibernation_enabled": ON}),
        Example(QUIET, TAGS | {"encryption_at_host_enabled": (False, None)}),
    ],
    "disk-stops-vm": [
        Example(WILL, {"tier": AB}, holder=ATTACHED),
        Example(MAY, {"tier": AB}),
        Example(
            WILL,
            GROWN,
            {"os_type": "Linux"},
            holder=("azurerm_linux_virtual_machine", {"os_managed_disk_id": ID}),
        ),
        Example(MAY, GROWN, {"os_type": "Linux"}),
        Example(WILL, GROWN, {"max_shares": 2}, holder=ATTACHED),
        Example(WILL, GROWN, holder=ATTACHED, features=NO_LIVE_RESIZE),
        Example(WILL, GROWN, holder=ATTACHED, version=(3, 30, 0)),
        Example(WILL, PAST_4_TIB, {"storage_account_type": "Premium_LRS"}, holder=ATTACHED),
        Example(MAY, PAST_4_TIB, {"storage_account_type": "UltraSSD_LRS"}, holder=ATTACHED),
        Example(MAY, GROWN, holder=ATTACHED),
        Example(QUIET, {"disk_size_gb": (64, 32)}, holder=ATTACHED),
    ],
    "implicit-disk-stops-vm": [
        Example(WILL, GROWN, features=NO_LIVE_RESIZE),
        Example(MAY, GROWN),
        Example(QUIET, {"disk_size_gb": (64, 32)}),
    ],
    "scale-set-reimage": [
        Example(WILL, {"custom_data": AB}, MANUAL),
        Example(WILL, {"boot_diagnostics": ([], [{"storage_account_uri": None}])}, MANUAL),
        Example(MAY, {"sku": AB}, MANUAL, features=None),
        Example(QUIET, {"sku": AB}, MANUAL, features=NO_ROLL),
        Example(QUIET, {"sku": AB}, MANUAL, features=NO_REIMAGE),
        Example(QUIET, {"sku": AB}, {"upgrade_mode": "Rolling"}),
        Example(QUIET, {"sku": AB}, MANUAL | {"instances": 0}),
        Example(QUIET, {"extension": (named("a", "b"), named("b", "a"))}, MANUAL),
    ],
    "scale-set-roll": [
        Example(WILL, {"sku": AB}, MANUAL, features=NO_REIMAGE),
        Example(QUIET, {"sku": AB}, MANUAL),
        Example(QUIET, {"sku": AB}, MANUAL, features=NO_ROLL),
    ],
    "scale-set-os-upgrade": [
        Example(WILL, {"os_disk.caching": AB}, LATEST),
        Example(WILL, {"custom_data": AB}, LATEST),
        Example(QUIET, {"os_disk.caching": AB}, LATEST, features=NO_ROLL),
        Example(QUIET, {"source_image_reference.version": ("latest", "1.0")}, LATEST),
    ],
    "scvmm-stop": [
        Example(WILL, {"hardware.cpu_count": (1, 2)}),
        Example(QUIET, {"infrastructure.name": AB}),
    ],
    "edge-node-rebuild": [
        Example(WILL, {"roles.edge_node.target_instance_count": (1, 2)}, deletes=("/applications/thing",)),
        Example(QUIET, {"roles.edge_node": ([], [{"target_instance_count": 1}])}),
    ],
    "node-type-delete": [
        Example(WILL, {"node_type": (named("a", "b"), named("B", "a"))}, deletes=("/nodeTypes/b",)),
        Example(QUIET, {"node_type": (named("a"), named("b", "a", vm_instance_count=9))}),
    ],
    "batch-resize-stop": [Example(MAY, TAGS, {"stop_pending_resize_operation": True}), Example(QUIET, TAGS)],
    "gateway-stop": [
        Example(WILL, {"gateway_ip_configuration.subnet_id": ("a", "A")}),
        Example(WILL, {"gateway_ip_configuration": (named("a", subnet_id="s"), named(*AB, subnet_id="s"))}),
        Example(MAY, {"gateway_ip_configuration": (named(*AB, subnet_id="s"), UNKNOWN)}),
        Example(QUIET, {"gateway_ip_configuration.name": AB}, {"gateway_ip_configuration.subnet_id": "s"}),
        Example(QUIET, {"gateway_ip_configuration": ([], named("a", subnet_id="s"))}),
    ],
    "custom-domain-https": [
        Example(WILL, {"cdn_managed_https": (BLOCK, []), "user_managed_https": ([], BLOCK)}),
        Example(QUIET, {"cdn_managed_https": ([], BLOCK)}),
    ],
    "dns-zone-group-delete": [
        Example(WILL, {"private_dns_zone_group.name": ("old", "new")}, deletes=OLD_GROUP),
        Example(WILL, {"private_dns_zone_group": (named("old"), [])}, deletes=OLD_GROUP),
        Example(QUIET, {"private_dns_zone_group": ([], named("new", private_dns_zone_ids=["a"]))}),
        Example(WILL, {ZONE_IDS: (["a", "b"], ["b", "a"])}, GROUP, OLD_GROUP),
        Example(MAY, {ZONE_IDS: (["a"], ["b"])}, GROUP, OLD_GROUP, version=None),
        Example(QUIET, {ZONE_IDS: (["a"], ["b"])}, GROUP, version=(4, 26, 0)),
        Example(QUIET, {ZONE_IDS: (["a"], ["a", UNKNOWN])}, GROUP),
    ],
    "inline-security-rules": inline("security_rule", "azurerm_network_security_rule", "securityRules"),
    "inline-routes": inline("route", "azurerm_route", "routes"),
    "inline-subnets": inline("subnet", "azurerm_subnet", "subnets"),
    "inline-access-policies": [
        Example(WILL, {"access_policy": ([POLICY, APP_POLICY], [APP_POLICY])}, holder=POLICY_HOLDER),
        Example(MAY, {"access_policy": ([POLICY, APP_POLICY], [POLICY])}, holder=POLICY_HOLDER),
        Example(QUIET, {"access_policy": ([POLICY], [{"object_id": "o", "key_permissions": ["Get"]}])}),
    ],
    "certificate-version": [
        Example(WILL, {"certificate.contents": AB}),
        Example(QUIET, {"certificate": (BLOCK, [])}),
        Example(WILL, {"certificate_policy.key_properties.key_size": (2048, 4096)}),
        Example(QUIET, {"certificate_policy.lifetime_action": ([], BLOCK)}),
    ],
    "secret-version": [Example(WILL, {"value": AB}), Example(QUIET, {"content_type": AB})],
    "cosmos-region-rebuild": [
        Example(WILL, {"geo_location": (regions("a", "b", "c"), regions("a", "c", "b"))}),
        Example(
            QUIET, {"geo_location": (regions("West Europe", "b"), regions("westeurope", "b", "c")[::-1])}
        ),
        Example(QUIET, {"geo_location": (regions("a", "b"), regions("a"))}),
    ],
    "cosmos-identity-reset": [
        Example(WILL, {"identity.identity_ids": (["a"], ["a", "b"])}),
        Example(QUIET, {"identity.identity_ids": (["a"], ["a", "b"])}, version=(3, 88, 0)),
        Example(QUIET, {"identity": ([], BLOCK)}),
    ],
    "flexible-server-failover": [Example(WILL, SWAP), Example(QUIET, {STANDBY: ("2", "3")}, {"zone": "1"})],
    "mysql-standby-rebuild": [
        Example(WILL, {STANDBY: ("2", "3")}),
        Example(QUIET, SWAP),
        Example(QUIET, {"high_availability": ([], BLOCK)}),
    ],
    "mysql-promotion": [
        Example(WILL, {"replication_role": ("Replica", "None")}),
        Example(QUIET, {"replication_role": ("Source", "None")}),
    ],
    "postgresql-promotion": [
        Example(WILL, {"replication_role": (None, "None")}, {"create_mode": "Replica"}),
        Example(QUIET, {"replication_role": (None, "None")}, {"create_mode": "Default"}),
    ],
    "postgresql-restart": [Example(MAY, {"value": AB}), Example(QUIET, {"value": AB}, features=NO_RESTART)],
    "managed-instance-admin-reset": [
        Example(
            WILL,
            {"azure_active_directory_administrator.object_id": AB},
            {},
            ("/administrators/ActiveDirectory",),
        ),
        Example(QUIET, {"azure_active_directory_administrator": ([], BLOCK)}),
    ],
    "redis-database-delete": [
        Example(WILL, {"default_database.clustering_policy": AB}, deletes=DATABASE),
        Example(WILL, {"default_database": (BLOCK, [])}, deletes=DATABASE),
        Example(QUIET, {"default_database": ([], [{"clustering_policy": "a"}])}),
        Example(QUIET, {"default_database.eviction_policy": AB}),
    ],
    "managed-redis-unlink": [
        Example(WILL, {"linked_managed_redis_ids": (["a", "b"], ["a"])}),
        Example(MAY, {"linked_managed_redis_ids": (["a"], [UNKNOWN])}),
        Example(QUIET, {"linked_managed_redis_ids": (["a"], [UNKNOWN, "a"])}),
    ],
    "redis-enterprise-unlink": [
        Example(WILL, {"linked_database_id": (["a", "b"], ["a", "c"])}),
        Example(QUIET, {"linked_database_id": (["a", "b"], ["b", "a", "c"])}),
    ],
    "registry-replica-rebuild": [
        Example(
            WILL,
            {"georeplications": ([replica("northeurope")], [replica("North Europe", True)])},
            {},
            REPLICA,
        ),
        Example(
            WILL,
            {"georeplications": ([replica("northeurope", True)], [replica("northeurope")])},
            {},
            REPLICA,
            version=None,
        ),
        Example(MAY, {"georeplications": ([replica("northeurope")], [replica(UNKNOWN, True)])}, {}, REPLICA),
        Example(
            QUIET,
            {"georeplications": ([replica("a")], [replica("a", None, tags={"a": "b"})])},
            version=(3, 62, 1),
        ),
        Example(QUIET, {"georeplications": ([replica("b")], [replica("a", True), replica("b")])}),
        Example(QUIET, {"georeplications": ([replica("a", True), replica("b")], [replica("b")])}),
    ],
    "token-password-rotation": [Example(WILL, {"password2": ([], [{"value": UNKNOWN}])})],
    "local-user-password": [
        Example(WILL, {"ssh_password_enabled": ON}),
        Example(QUIET, {"ssh_password_enabled": (True, False)}),
    ],
    "immutability-lock": [Example(WILL, {"locked": ON}), Example(QUIET, {"locked": (True, False)})],
    "volume-move": [Example(WILL, {"pool_name": AB}), Example(QUIET, TAGS)],
    "trigger-stop": [
        Example(WILL, {"description": AB}, {"activated": True}),
        Example(QUIET, {"description": AB}, {"activated": False}),
        Example(QUIET, {"annotations": ([], None)}, {"activated": True}),
    ],
    "stream-job-restart": [
        Example(MAY, {"start_mode": AB}),
        Example(QUIET, {"timeouts": (None, {"read": "1m"})}),
    ],
    "analysis-server-resume": [Example(MAY, TAGS), Example(QUIET, {"admin_users": (["a", "b"], ["b", "a"])})],
    "snapshot-schedule-rebuild": [
        Example(WILL, {"snapshot_schedule.name": AB}, deletes=("/synchronizationSettings/a",)),
        Example(QUIET, {"snapshot_schedule": ([], BLOCK)}),
    ],
    "pairing-break": [
        Example(WILL, {"partner_namespace_id": ("a", "A")}),
        Example(QUIET, {"partner_namespace_id": ("", "a")}),
    ],
    "complete-deployment": [
        Example(WILL, TAGS, {"deployment_mode": "Complete"}),
        Example(QUIET, {"deployment_mode": ("Complete", "Incremental")}),
    ],
    "configuration-replica-delete": [
        Example(
            WILL, {"replica": (named("a", location="x"), named("a", location="y"))}, deletes=("/replicas/a",)
        ),
        Example(QUIET, {"replica": (named("a", location="x y"), named("b", "A", location="XY", id=UNKNOWN))}),
    ],
    "job-schedule-delete": [
        Example(
            WILL,
            {"job_schedule": ([JOB], [JOB | {"schedule_name": "b"}])},
            {},
            (f"{PARENT}/jobSchedules/guid",),
        ),
        Example(
            QUIET,
            {"job_schedule": ([JOB], [JOB | {"parameters": {"y": "2", "x": "1"}}, {"schedule_name": "b"}])},
        ),
        Example(QUIET, {"job_schedule": ([JOB], [])}),
        Example(WILL, TAGS, {"job_schedule": [JOB]}, version=(3, 108, 0)),
        Example(QUIET, TAGS, {"job_schedule": [JOB]}),
    ],
    "subscription-removal": [
        Example(WILL, {"subscription_ids": (["a", "b"], ["a"])}, deletes=("/subscriptions/b",)),
        Example(MAY, {"display_name": AB}),
        Example(QUIET, {"subscription_ids": (["a", "b"], ["b", "a"])}),
    ],
    "feature-unregistration": [
        Example(WILL, {"feature": (named("a", registered=True), [])}),
        Example(QUIET, {"feature": (named("a", registered=False), [])}),
        Example(QUIET, {"feature": (named("a", registered=True), named("a", registered=False))}),
    ],
    "host-pool-token": [Example(WILL, {"expiration_date": AB, "token": ("a", UNKNOWN)})],
    "registry-replica-removal": [
        Example(
            WILL, {"georeplications": ([replica("North Europe"), replica("b")], [replica("b")])}, {}, REPLICA
        ),
        Example(QUIET, {"georeplications": ([replica("a"), replica("b")], [replica("b"), replica("a")])}),
    ],
    "app-backup-removal": removal("backup", "/config/backup"),
    "app-network-removal": removal("virtual_network_subnet_id", "/networkConfig/virtualNetwork", value="a"),
    "hdinsight-monitoring-removal": [
        *removal("monitor", "/extensions/clustermonitoring"),
        *removal("extension", "/extensions/azureMonitor"),
    ],
    "maintenance-window-removal": [
        *removal("maintenance_window", "/maintenanceConfigurations/default"),
        *removal(
            "maintenance_window_auto_upgrade", "/maintenanceConfigurations/aksManagedAutoUpgradeSchedule"
        ),
        *removal("maintenance_window_node_os", "/maintenanceConfigurations/aksManagedNodeOSUpgradeSchedule"),
    ],
    "sql-administrator-removal": [
        *removal("azuread_administrator", "/administrators/ActiveDirectory"),
        *removal(ENTRA_ONLY, "/azureADOnlyAuthentications/default", value=True),
    ],
    "patch-schedule-removal": removal("patch_schedule", "/patchSchedules/default"),
    "spring-registry-removal": [
        *removal("service_registry_enabled", "/serviceRegistries/default", value=True),
        *removal("container_registry", "/containerRegistries/a"),
    ],
    "automanage-removal": removal(
        "automanage_configuration_id",
        "/providers/Microsoft.AutoManage/configurationProfileAssignments/default",
        value="a",
    ),
}
