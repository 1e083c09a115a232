# Read by `train -m` only.
grids: []  # for an experiment: lists of overrides, each swept in turn
trials: null  # search with Optuna for this many runs, rather than try every combination
ray: null  # the HOST:PORT of a running Ray cluster, or auto
