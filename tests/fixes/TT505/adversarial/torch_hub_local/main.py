"""torch.hub calls an entry of a local hubconf, which is a closed script to the checker."""
import torch
torch.hub.load('zoo', 'tuned', source='local')
