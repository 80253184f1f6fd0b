import data
data.np = 4
print(data.batch().shape)
