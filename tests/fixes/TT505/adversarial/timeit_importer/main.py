"""timeit's setup text imports the script."""
import timeit
timeit.timeit('print(m.history[0])', 'import exp_a as m', number=1)
