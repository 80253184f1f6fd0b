"""Read what `torch.export.save` writes, without torch."""
