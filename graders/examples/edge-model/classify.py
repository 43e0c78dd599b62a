#!/usr/bin/python3 -I
"""classify MODEL prints a label for each line of pixels on its input; classify MODEL N labels N blank images."""
import sys

import cv2
import numpy

cv2.setNumThreads(1)
network = cv2.dnn.readNetFromONNX(sys.argv[1])
for image in numpy.zeros((int(sys.argv[2]), 64)) if sys.argv[2:] else numpy.loadtxt(sys.stdin):
    network.setInput(image.reshape(1, 64).astype("float32"))
    print(network.forward().argmax())
