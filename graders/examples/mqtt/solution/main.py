from typing import Any

from paho.mqtt.client import Client


def on_message(client: Client, data: Any, message: Any) -> None:
    client.publish("fan", "on" if float(message.payload) > 25 else "off")


thermostat = Client()
thermostat.on_message = on_message
thermostat.connect("127.0.0.1")
thermostat.subscribe("temperature")
thermostat.publish("thermostat/status", "online")
thermostat.loop_forever()
