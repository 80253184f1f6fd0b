"""TT506: a `DataLoader` that reads files without workers."""
