"""CuPy kernels. Only `backend` and `kernels` import CuPy."""
