"""An NVIDIA GPU as a back end, through CuPy. Only `driver` can be imported without CuPy."""
