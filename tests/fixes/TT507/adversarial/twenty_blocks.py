import torch
from torch import nn
torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
net.eval()
outputs = []
for i0 in [0]:
 for i1 in [0]:
  for i2 in [0]:
   for i3 in [0]:
    for i4 in [0]:
     for i5 in [0]:
      for i6 in [0]:
       for i7 in [0]:
        for i8 in [0]:
         for i9 in [0]:
          for i10 in [0]:
           for i11 in [0]:
            for i12 in [0]:
             for i13 in [0]:
              for i14 in [0]:
               for i15 in [0]:
                for i16 in [0]:
                 for i17 in [0]:
                  for i18 in [0]:
                   for x, y in batches:
                    outputs.append(net(x))
print(torch.cat(outputs).tolist())
