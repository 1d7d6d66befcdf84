"""The kernels, once for the CPU and once for CUDA."""
