"""TT501: a branch or loop on data that `torch.jit.trace` freezes."""
