# Each entry is a Lightning logger, which is given the run's folder as `save_dir`.
csv: {_target_: pytorch_lightning.loggers.CSVLogger, name: logs}
