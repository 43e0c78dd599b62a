#!/bin/sh
apt-get install -y --no-install-recommends ocaml-nox
