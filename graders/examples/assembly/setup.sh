#!/bin/sh
apt-get install -y --no-install-recommends binutils-x86-64-linux-gnu python3 python3-unicorn python3-pkg-resources \
	python3-distutils
install emulate.py /usr/local/bin/emulate
