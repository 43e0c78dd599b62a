#!/bin/sh
apt-get install -y --no-install-recommends python3 python3-numpy python3-onnx python3-opencv
install classify.py /usr/local/bin/classify
