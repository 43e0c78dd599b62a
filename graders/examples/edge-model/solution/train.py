import numpy
from onnx import TensorProto, helper, numpy_helper, save
from strokes import sample

images, labels = sample(2000)
weights = numpy.linalg.lstsq(images, numpy.eye(3)[labels], rcond=None)[0].astype("float32")
ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, size])] for name, size in (("x", 64), ("y", 3))]
layer = helper.make_node("MatMul", ["x", "w"], ["y"])
graph = helper.make_graph([layer], "strokes", *ends, [numpy_helper.from_array(weights, "w")])
save(helper.make_model(graph), "model.onnx")
