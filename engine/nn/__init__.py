"""The maths: arrays in, arrays out.

A reading order: layer, dense, activations, loss, network, optimizers, training; then layout,
convolution and pooling; then dropout, batchnorm, initialisation, schedules and calibration.
"""
