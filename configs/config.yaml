defaults:
  - _self_
  - dataset: sssp
  - model: gcn
  - encoding: none
  - objective: supervised
  - optimizer: adamw
  - scheduler: cosine
  - trainer: default
  - logger: csv
  - diagnostics: default
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/launcher: local
  - override hydra/sweeper: grid

seed: 0
name: ${oc.env:LONGHOP_DEFAULT_NAME,unnamed}  # repeat a name to resume or extend its runs
reuse: false  # skip and resume runs even if the code has changed since they started
pretrained: null  # a run folder or a checkpoint, whose weights training starts from
data_dir: ${oc.env:LONGHOP_DATA_DIR,data}  # raw files; may be read-only
cache_dir: ${oc.env:LONGHOP_CACHE_DIR,'~/.cache/longhop'}
output_dir: outputs

# Runs make their own folders.
hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${expanduser:${output_dir}}/${name}
    subdir: .
  help:
    app_name: longhop
    template: |
      Usage: longhop train|prepare [-m] [group=option ...] [key=value ...]

        longhop train model=gin dataset=diameter model.num_layers=8
        longhop train experiment=peptides_func/gcn
        longhop train -m name=study model=gcn,gin,gatedgcn seed=0,1,2

      `longhop list` describes each group's options, and --hydra-help Hydra's flags.
      The config, with the overrides given:

      $CONFIG
