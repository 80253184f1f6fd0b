import pydoc
print(pydoc.locate("train.total"))
