"""Read what `torch.jit.save` writes."""
