"""Benchmarks that drive the built product from outside, on servers that they start."""
