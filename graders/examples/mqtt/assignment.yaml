# A thermostat announces itself, and answers each temperature by switching the fan: on above 25 degrees.
build: python
solution: solution
samples: {wrong: 0}
tests:
  - name: switches the fan
    services:
      - {run: mosquitto, ready: 1883}
      - name: the broker
        run: python3 room.py 20 30 25
        files: room.py
        ready: test -e /tmp/subscribed
        stdout: "thermostat/status online\nfan off\nfan on\nfan off\n"
