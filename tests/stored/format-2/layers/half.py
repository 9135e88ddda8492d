from glassnet.engine import Layer


class Half(Layer):
    kind = "half"

    def forward(self, x, context):
        return x / 2, lambda dy: dy / 2
