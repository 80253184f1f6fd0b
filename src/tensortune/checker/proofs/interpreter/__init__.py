"""An abstract interpreter of Python, which records what a program may do.

It is one class, built in layers: `Machine`, `Variables`, `Operations`, `Expressions`, `Statements`
and `Interpreter`. A method named after a syntax node, such as `_Call`, evaluates that node.
"""
