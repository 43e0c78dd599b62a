#!/bin/sh
apt-get install -y --no-install-recommends python3-pandas python3-matplotlib
