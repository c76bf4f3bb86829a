"""Caffe's nets and solvers."""
