defaults: [muon, _self_]
name: ${task.optimizer}
