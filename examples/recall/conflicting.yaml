# Pairs of tasks that pull apart, which the other sweeps leave out.
name: recall and ELUDE on tasks that conflict
seed: 601
problem:
  kind: world
  phases:
    - {tasks: [hunting, awareness], iterations: 600}
    - {tasks: [grazing, hunting], iterations: 600}
    - {tasks: [awareness, survival], iterations: 600}
sweep:
  variants:
    - {name: recall, learner: {kind: recall}}
    - {name: ELUDE, learner: {kind: elude}}
  seeds: 6
