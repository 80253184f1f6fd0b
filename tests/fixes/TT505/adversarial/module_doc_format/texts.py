"""The loss is {!r}"""
