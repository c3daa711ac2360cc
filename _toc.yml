format: jb-book
root: book/index
parts:
  - caption: The framework
    numbered: 1
    chapters:
      - file: notebooks/two-kinds
      - file: notebooks/nine-measures
      - file: notebooks/identities
      - file: notebooks/estimating
      - file: notebooks/other-scores
      - file: notebooks/regression
      - file: notebooks/dirichlet
  - caption: Which measure for which task?
    numbered: 1
    chapters:
      - file: notebooks/posteriors-by-hand
      - file: notebooks/posterior-samples
      - file: notebooks/misclassification
      - file: notebooks/selective-prediction
      - file: notebooks/ood-detection
      - file: notebooks/distribution-shift
      - file: notebooks/adversarial
      - file: notebooks/active-learning
  - caption: When entropy misleads
    numbered: 1
    chapters:
      - file: notebooks/dirty-mnist
      - file: notebooks/one-softmax
      - file: notebooks/which-paper
      - file: notebooks/real-split
  - caption: Use it
    numbered: 1
    chapters:
      - file: notebooks/decision
      - file: notebooks/language-models
      - file: notebooks/own-model
  - caption: Back matter
    chapters:
      - file: notebooks/claims
      - file: book/errata
      - file: notebooks/equation-map
      - file: book/teaching
      - file: book/glossary
      - file: book/references
  - caption: Manual
    chapters:
      - file: book/manual/running
      - file: book/manual/profiles
      - file: book/manual/differences
      - file: book/manual/clusters
      - file: book/manual/your-model
      - file: book/manual/your-files
      - file: book/manual/report
      - file: book/manual/speed
      - file: book/manual/extending
      - file: book/manual/api
