"""A property is a callback, and is read before the list is filled."""
import numpy as np
import torch
frames = []
class Recorder:
    @property
    def clip(self):
        return torch.tensor(frames)
recorder = Recorder()
print(recorder.clip.dtype)
for _ in range(8):
    frames.append(np.zeros((2, 2), dtype=np.uint8))
print(recorder.clip.dtype)
