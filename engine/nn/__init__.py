"""The maths: arrays in, arrays out.

A reading order: layer, dense, activations, loss, network, optimizers, training; then layout,
convolution, windows and pooling; then dropout, batchnorm, initialisation, schedules and
calibration. The rest is there for speed: winograd, shortcuts, products and plan.
"""
