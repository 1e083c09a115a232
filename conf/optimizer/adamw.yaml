defaults: [muon, _self_]
name: adamw
