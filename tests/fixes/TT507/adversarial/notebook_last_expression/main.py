"""A cell's last expression goes under `with`, and is no longer shown."""
import ast, glob, json
space = {}
for cell in json.load(open(glob.glob("*.ipynb")[0]))["cells"]:
    tree = ast.parse("".join(cell["source"]))
    last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, "cell", "exec"), space)  # Stands in for Jupyter.
    if last:
        print("Out:", eval(compile(ast.Expression(last.value), "cell", "eval"), space))
