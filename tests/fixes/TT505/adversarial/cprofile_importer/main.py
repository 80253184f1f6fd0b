"""cProfile runs text that imports the script."""
import cProfile
cProfile.Profile().run('import exp_a; print(exp_a.history[0])')
