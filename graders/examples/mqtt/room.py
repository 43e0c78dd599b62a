"""Prints what the thermostat publishes, and answers each message with the next temperature."""
import sys
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client

temperatures = sys.argv[1:]


def on_message(client: Client, data: Any, message: Any) -> None:
    print(message.topic, message.payload.decode(errors="replace"), flush=True)
    if not temperatures:
        sys.exit()
    client.publish("temperature", temperatures.pop(0))


room = Client()
room.on_message = on_message
room.on_subscribe = lambda *ignored: Path("/tmp/subscribed").touch()
room.connect("127.0.0.1")
room.subscribe([("thermostat/#", 0), ("fan", 0)])
room.loop_forever()
