# The table in docs/standard-benchmarks.md. Every learner meets the same 30 sequences of landscapes.
name: mQSO and our learners on Moving Peaks
seed: 1
problem: {kind: moving-peaks}
sweep:
  seeds: 30
  variants:
    - {name: "race", learner: {kind: race}}
    - {name: "race, told of each change", learner: {kind: race, informed: true}}
    - {name: "mqso", learner: {kind: mqso}}
    - {name: "mqso, cloud radius 1", learner: {kind: mqso, cloud_radius: 1}}
    - {name: "recall", learner: {kind: recall}}
    - {name: "elude", learner: {kind: elude}}
    - {name: "pso", learner: {kind: pso}}
    - {name: "pso, refreshed every 10 iterations", learner: {kind: pso, refresh_every: 10}}
    - {name: "pso, told of each change", learner: {kind: pso, informed: true}}
