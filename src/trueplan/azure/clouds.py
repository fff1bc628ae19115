"""Where a provider configuration signs in, and where its Resource Manager is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from trueplan.azure.web import Web
from trueplan.model.context import NotCheckedError


@dataclass(frozen=True)
class Cloud:
    """An Azure cloud's addresses."""

    login: str
    resource_manager: str
    # What a metadata host said. None for a cloud that the provider knows by name.
    metadata: Mapping[str, Any] | None = field(default=None, compare=False)


_PUBLIC = Cloud("https://login.microsoftonline.com", "https://management.azure.com")
_GOVERNMENT = Cloud("https://login.microsoftonline.us", "https://management.usgovcloudapi.net")
_BY_NAME = {
    **dict.fromkeys(("public", "global", "canary"), _PUBLIC),
    **dict.fromkeys(("usgovernment", "usgovernmentl4", "usgovernmentl5", "dod"), _GOVERNMENT),
    "china": Cloud("https://login.chinacloudapi.cn", "https://management.chinacloudapi.cn"),
}


def named_cloud(environment: str) -> Cloud:
    if cloud := _BY_NAME.get(environment.lower()):
        return cloud
    raise NotCheckedError("the provider's environment is not a cloud that trueplan knows")


def described_cloud(metadata_host: str, web: Web) -> Cloud:
    url = f"https://{metadata_host}/metadata/endpoints?api-version=2022-09-01"
    match metadata := web.json("the metadata host", url, {}):
        case {"authentication": {"loginEndpoint": str(login)}, "resourceManager": str(manager)}:
            if login.startswith("https://") and manager.startswith("https://"):
                return Cloud(login.rstrip("/"), manager.rstrip("/"), metadata)
    raise NotCheckedError("the metadata host did not name HTTPS endpoints for sign-in and Resource Manager")
