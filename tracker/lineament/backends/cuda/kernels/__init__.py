"""The CUDA kernels. The CPU's, in files and functions of the same names, say what each computes.

A public function here takes the arguments of the CPU's kernel and returns a `Launch`. The kernel
itself is Python, which `cupyx.jit` translates to CUDA C++. Three rules hold for all of them:

- Every buffer arrives flat, so a kernel works out its own indices.
- A size that bounds a loop is a constant, so that the loop unrolls and its loads overlap. A cached
  `_..._kernel` function makes one kernel for each set of sizes.
- The number of faces is never such a constant. It is the grid's height, so a new number of faces
  compiles nothing.
"""

import cupy

cupy.disable_experimental_feature_warning = True  # or cupyx.jit warns for every kernel
