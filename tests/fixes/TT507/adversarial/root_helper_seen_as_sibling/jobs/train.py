import helper
helper.collect()[0].backward()
print(helper.net.weight.grad)
