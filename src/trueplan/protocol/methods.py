"""The calls of plugin protocol 5, by their gRPC paths."""

_SERVICE = "/tfplugin5.Provider/"
SCHEMA = _SERVICE + "GetSchema"
IDENTITY_SCHEMAS = _SERVICE + "GetResourceIdentitySchemas"
VALIDATE = _SERVICE + "ValidateResourceTypeConfig"
VALIDATE_DATA_SOURCE = _SERVICE + "ValidateDataSourceConfig"
CONFIGURE = _SERVICE + "Configure"
UPGRADE = _SERVICE + "UpgradeResourceState"
READ = _SERVICE + "ReadResource"
READ_DATA_SOURCE = _SERVICE + "ReadDataSource"
PLAN = _SERVICE + "PlanResourceChange"
APPLY = _SERVICE + "ApplyResourceChange"
IMPORT = _SERVICE + "ImportResourceState"
STOP = _SERVICE + "Stop"
STDIO = "/plugin.GRPCStdio/StreamStdio"
BROKER = "/plugin.GRPCBroker/StartStream"

# Their answers depend on the provider's build alone.
SCHEMAS = frozenset({SCHEMA, IDENTITY_SCHEMAS})
# Any provider process can answer these, however it is configured.
STATELESS = frozenset(
    {VALIDATE, VALIDATE_DATA_SOURCE, _SERVICE + "PrepareProviderConfig", _SERVICE + "CallFunction"}
)
# These are about one resource or data source, and need a configured provider.
OF_RESOURCES = frozenset(
    {UPGRADE, READ, READ_DATA_SOURCE, PLAN, APPLY, IMPORT, _SERVICE + "UpgradeResourceIdentity"}
)
# Known to have one request and one response. The rest are relayed as streams, which fits any call.
UNARY = SCHEMAS | STATELESS | OF_RESOURCES | {CONFIGURE, STOP}
