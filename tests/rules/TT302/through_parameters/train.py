"""Holds the loop."""

import pkg

for epoch in range(90):
    pkg.run_epoch(None, epoch)
    pkg.run_epoch_converted(None, epoch)
