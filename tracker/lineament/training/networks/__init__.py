"""Training networks with PyTorch."""
