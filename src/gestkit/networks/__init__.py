"""The architectures, as plain PyTorch modules."""
