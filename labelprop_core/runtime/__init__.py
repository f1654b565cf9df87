"""Errors, progress, threads, compiled kernels, caches and folders."""
