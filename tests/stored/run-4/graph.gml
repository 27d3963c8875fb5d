graph [
  directed 1
  node [
    id 0
    label "age"
  ]
  node [
    id 1
    label "education"
  ]
  node [
    id 2
    label "income"
  ]
  node [
    id 3
    label "spending"
  ]
  edge [
    source 0
    target 2
    probability 0.988914
    orientation "resolved"
  ]
  edge [
    source 1
    target 2
    probability 0.902748
    orientation "resolved"
  ]
  edge [
    source 2
    target 3
    probability 0.975839
    orientation "resolved"
  ]
]
