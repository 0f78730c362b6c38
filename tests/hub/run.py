"""Home Assistant with its demo devices, on loopback only. Usage: run.py FOLDER PORT.

`hass` would also load the frontend, analytics and discovery, which reach other machines.
The first run makes rooms and two users, and writes their tokens to FOLDER.
"""

import asyncio
import logging
import sys
from datetime import timedelta
from pathlib import Path
from typing import Any

from homeassistant import (
    auth,
    bootstrap,
    config_entries,
    core,
    core_config,
    loader,
    setup,
)
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.components.http.config import async_get_and_load_store
from homeassistant.helpers import (
    area_registry,
    device_registry,
    entity_registry,
    floor_registry,
)

ROOMS = {
    "Bedroom": ["light.bed_light"],
    "Kitchen": ["light.kitchen_lights", "cover.kitchen_window"],
    "Living Room": ["light.living_room_rgbww_lights", "light.ceiling_lights", "fan.living_room_fan"],
    "Office": ["light.office_rgbw_lights"],
}
EXPOSED = [
    "alarm_control_panel.security", "binary_sensor.movement_backyard", "climate.ecobee", "climate.hvac",
    "cover.garage_door", "cover.hall_window", "lock.front_door", "media_player.walkman", "scene.evening",
    "scene.welcome", "sensor.outside_humidity", "switch.decorative_lights", "valve.front_garden",
]
SCENES = [
    {"id": "evening", "name": "Evening", "entities": {"light.ceiling_lights": {"state": "on", "brightness": 51}}},
    {"id": "welcome", "name": "Welcome", "entities": {"lock.poorly_installed_door": "unlocked"}},
]


async def furnish(hass: core.HomeAssistant, folder: Path) -> None:
    upstairs = floor_registry.async_get(hass).async_create("Upstairs")
    entities = entity_registry.async_get(hass)
    for room, members in ROOMS.items():
        floor = upstairs.floor_id if room in ("Bedroom", "Office") else None
        area = area_registry.async_get(hass).async_create(room, floor_id=floor)
        for member in members:
            entry = entities.entities[member]
            if entry.device_id:
                device_registry.async_get(hass).async_update_device(entry.device_id, area_id=area.id)
            else:
                entities.async_update_entity(member, area_id=area.id)
    entities.async_update_entity("light.bed_light", aliases=[entity_registry.COMPUTED_NAME, "Night Owl"])
    wanted = [*EXPOSED, *(member for members in ROOMS.values() for member in members)]
    for entity in hass.states.async_entity_ids():
        async_expose_entity(hass, "conversation", entity, entity in wanted)
    for name, group in (("token", "system-admin"), ("user-token", "system-users")):
        user = await hass.auth.async_create_user(name, group_ids=[group])
        refresh = await hass.auth.async_create_refresh_token(
            user, client_name=name, token_type="long_lived_access_token", access_token_expiration=timedelta(days=1)
        )
        (folder / name).write_text(hass.auth.async_create_access_token(refresh))


async def main(folder: Path, port: int) -> None:
    hass = core.HomeAssistant(str(folder))
    loader.async_setup(hass)
    hass.config.skip_pip = True
    config: dict[str, Any] = {
        "http": {"server_host": "127.0.0.1", "server_port": port}, "api": {}, "websocket_api": {}, "config": {},
        "demo": {}, "scene": [{"platform": "homeassistant", "states": SCENES}],
    }
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await loader.async_get_custom_components(hass)
    assert await bootstrap.async_load_base_functionality(hass)
    assert await setup.async_setup_component(hass, "homeassistant", config)
    await core_config.async_process_ha_core_config(hass, {"time_zone": "Europe/Berlin"})
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    for component in list(config):
        assert await setup.async_setup_component(hass, component, config), component
    await hass.async_block_till_done()
    if not (folder / "token").exists():
        # Left on trial, the address would fall back to every interface.
        await (await async_get_and_load_store(hass)).async_promote_pending()
        await furnish(hass, folder)
    hass.bus.async_listen_once("homeassistant_started", lambda _: print("ready", flush=True))
    await hass.async_run()


logging.basicConfig(level=logging.ERROR)
asyncio.run(main(Path(sys.argv[1]), int(sys.argv[2])))
