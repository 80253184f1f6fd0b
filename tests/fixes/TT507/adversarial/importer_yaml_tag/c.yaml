task: !!python/name:helper.losses
