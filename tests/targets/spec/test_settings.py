import pytest

from redteam.base.errors import InputError
from redteam.targets.spec.settings import Settings


def without(name, settings):
    return {"settings": {key: value for key, value in settings.to_json().items() if key != name}}


@pytest.mark.parametrize(
    "name",
    ["targets", "folder", "config", "mounts", "env", "timeout", "fail_closed", "ask_as", "shell"],
)
def test_a_lost_setting_is_not_replaced_by_its_default(settings_for, name):
    with pytest.raises(InputError, match=f"damaged: 'settings.{name}' is missing"):
        Settings.from_json(without(name, settings_for("gateway")))


@pytest.mark.parametrize("name", ["dialect", "mode", "audit_log", "model_url", "model"])
def test_a_run_folder_may_lack_an_optional_text(settings_for, name):
    settings = settings_for("gateway")
    assert Settings.from_json(without(name, settings)) == settings
