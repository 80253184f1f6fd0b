"""TT507: an evaluation loop without `torch.no_grad()`."""
