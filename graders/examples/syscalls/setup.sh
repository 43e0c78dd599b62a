#!/bin/sh
apt-get install -y --no-install-recommends gcc libc6-dev python3 python3-seccomp
install only-calls.py /usr/local/bin/only-calls
