# The student's train.py writes model.onnx, which tells noisy 8x8 images of strokes apart. The labels of the
# test images stay with the checker. Latency is the CPU time of 5,000 inferences.
require: train.py
provide: strokes.py
build: {kind: command, command: python3 train.py, run: classify model.onnx}
compare: {checker: accuracy.py}
solution: solution
samples: {wrong: wrong_output}
tests:
  - {name: accuracy, generate: "images.py:cases", points: 8, limits: {time: 10s, memory: 1GiB}}
  - {name: latency, command: classify model.onnx 5000, needs: accuracy, limits: {time: 3s, memory: 1GiB}}
  - {name: memory, command: classify model.onnx 1, needs: accuracy, limits: {time: 10s, memory: 128MiB}}
