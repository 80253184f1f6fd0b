import collect
