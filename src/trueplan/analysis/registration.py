"""A provider configuration that registers no namespace."""

from trueplan.model.values import Values


def without_registration(config: Values) -> Values:
    if "resource_provider_registrations" not in config:
        return {**config, "skip_provider_registration": True}
    # The provider refuses the old switch beside a mode, also when it comes from the environment.
    off = {
        "resource_provider_registrations": "none",
        "resource_providers_to_register": None,
        "skip_provider_registration": False,
    }
    return {name: off.get(name, value) for name, value in config.items()}
