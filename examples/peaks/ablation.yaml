# The ablation in docs/gmpb.md: race without each of its parts.
name: What each part of race is worth
seed: 1
problem: {kind: gmpb}
learner: {kind: race, informed: true}
sweep:
  seeds: 10
  grid:
    problem.instance: [F2, F4, F8, F9, F12]
  variants:
    - {name: "race"}
    - {name: "no racing", learner: {racing: false}}
    - {name: "no surveying", learner: {surveying: false}}
    - {name: "no polishing", learner: {polishing: false}}
    - {name: "no maintaining", learner: {maintaining: false}}
    - {name: "blind", learner: {informed: false}}
    - {name: "blind, no predicting", learner: {informed: false, predicting: false}}
