#!/bin/sh
apt-get install -y --no-install-recommends r-base-core
