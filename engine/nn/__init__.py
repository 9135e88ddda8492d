"""The textbook: every layer, the loss, the optimizers and the training loop, in plain NumPy.

Read it in this order:

    layer, dense, activations, loss         one layer, and what it is trained to lower
    blocks, network, optimizers, training   layers in a row, and how they learn
    scaling, initialisation, schedules      where training starts, and how fast it goes
    windows, convolution, pooling           layers for images
    dropout, batchnorm, squeeze_excite      layers that help others to learn
    mobilenet                               a real network, made of all these
    calibration, notation                   honest probabilities; networks as text

`glassnet train --plain` trains with this code alone, so a change or a breakpoint here takes effect.
"""
