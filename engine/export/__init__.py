"""Taking a model to Keras, ONNX or PyTorch. The only place that touches TensorFlow."""
