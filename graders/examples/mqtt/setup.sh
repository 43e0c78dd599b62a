#!/bin/sh
apt-get install -y --no-install-recommends mosquitto python3 python3-paho-mqtt
